#include "skep/table/scope.h"

#include <fnmatch.h>

#include <algorithm>

#include "skep/base/text.h"

namespace skep {

bool MatchesName(std::string_view pattern, std::string_view name) {
  return fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), FNM_CASEFOLD) == 0;
}

bool MatchesTable(std::string_view pattern, std::string_view table) {
  if (pattern.contains('.') || table.contains('/')) return MatchesName(pattern, table);
  return std::ranges::any_of(Split(table, '.'),
                             [&](std::string_view part) { return MatchesName(pattern, part); });
}

bool MatchesAny(const std::vector<std::string>& lists, std::string_view table) {
  return std::ranges::any_of(SplitAtCommas(lists), [&](const std::string& pattern) {
    return MatchesTable(pattern, table);
  });
}

}  // namespace skep
