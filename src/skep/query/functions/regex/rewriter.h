#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"

namespace skep::query {

inline constexpr std::size_t kMostRegexGroups = 1000;

struct RewrittenRegex {
  struct Group {
    // Whether it ends up with the same text in Java as in PCRE2.
    bool is_sure() const { return !(is_sticky && is_avoidable); }

    std::string name;
    bool is_repeated = false;
    bool is_sticky = false;     // Java keeps its text when it backtracks out of it.
    bool is_avoidable = false;  // A match need not pass through it again after that.
  };

  // Zero if there is none.
  std::size_t GroupNamed(std::string_view name) const;

  std::string pcre;           // It needs PCRE2_UTF.
  std::string literal;        // If the pattern is plain text.
  std::vector<Group> groups;  // The first is the whole match.
  // Java holds a character beyond U+FFFF as a pair. A lookbehind may then see only half of it,
  // and a negative assertion may let a match begin within it.
  bool sees_halves = false;
  bool has_negation = false;
};

// Spells a pattern of Java 17 so that it means the same to PCRE2. A failure gives only the cause.
Result<RewrittenRegex> RewriteJavaRegex(std::string_view pattern);

}  // namespace skep::query
