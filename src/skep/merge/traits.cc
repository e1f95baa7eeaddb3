#include "skep/merge/traits.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {

std::string DescribeDifference(const MergeTraits& own, const MergeTraits& other) {
  const auto is_readable = [](const std::string& value) {
    constexpr std::size_t kLongest = 60;
    return value.size() <= kLongest &&
           std::ranges::none_of(value, [](unsigned char byte) { return byte < ' '; });
  };
  MergeTraits both = own;
  both.insert_range(other);
  std::vector<std::string> clauses;
  for (const std::string& noun : both | std::views::keys) {
    if (!own.contains(noun) || !other.contains(noun)) {
      clauses.push_back(fmt::format("it {} {}", own.contains(noun) ? "has a" : "has no", noun));
    } else if (own.at(noun) == other.at(noun)) {
      continue;
    } else if (is_readable(own.at(noun)) && is_readable(other.at(noun))) {
      clauses.push_back(
          fmt::format("its {} is {}, not {}", noun, Quote(own.at(noun)), Quote(other.at(noun))));
    } else {
      clauses.push_back(fmt::format("it has another {}", noun));
    }
  }
  return Join(clauses, "; ");
}

}  // namespace skep
