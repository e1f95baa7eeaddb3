#pragma once

#include <cstddef>
#include <string_view>

namespace skep::query {

// How the pattern letters X, x and Z spell an offset.
struct OffsetForm {
  static constexpr OffsetForm Of(char letter, std::size_t count) {
    if (letter == 'Z') return count == 5 ? Of('X', 5) : Of('x', 2);
    const bool has_colons = count == 3 || count == 5;
    std::string_view zero = has_colons ? "+00:00" : "+0000";
    if (count == 1) zero = "+00";
    return {.zero = letter == 'X' ? "Z" : zero,
            .has_colons = has_colons,
            .needs_minutes = count > 1,
            .allows_seconds = count > 3};
  }

  std::string_view zero;
  bool has_colons;
  bool needs_minutes;
  bool allows_seconds;
};

}  // namespace skep::query
