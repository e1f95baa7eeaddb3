#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <unicode/uniset.h>

#include "skep/base/result.h"

namespace skep::query {

// Reads a pattern of Java, and those of its parts that match one character.
class PatternReader {
 public:
  static constexpr char32_t kEnd = 0x110000;
  static constexpr int kMostDepth = 100;  // Of groups, and of classes.

  struct Flags {
    bool ignores_case = false;  // i
    bool unicode_case = false;  // u
    bool multiline = false;     // m
    bool dot_all = false;       // s
    bool unix_lines = false;    // d
  };

  explicit PatternReader(std::string_view pattern);

  char32_t Peek(std::size_t ahead = 0) const {
    return at_ + ahead < pattern_.size() ? pattern_[at_ + ahead] : kEnd;
  }
  char32_t Take() { return at_ < pattern_.size() ? pattern_[at_++] : kEnd; }
  // Takes `text` if it comes next.
  bool Accept(std::u32string_view text);
  // Takes up to `most` digits. None if there are fewer than `least`. It stops growing at INT32_MAX.
  std::optional<int> TakeNumber(int base, int least, int most);
  // Takes all up to and with `end`, and gives what came before that.
  std::optional<std::string> TakeUntil(char32_t end);

  // A character, an escape, a dot or a class, with the flags applied.
  Result<icu::UnicodeSet> TakeCharacters();

  Flags flags;

 private:
  Result<icu::UnicodeSet> TakeClass(int depth);
  Result<icu::UnicodeSet> TakeUnion(int depth, bool is_first);
  Result<icu::UnicodeSet> TakeMember(bool in_class);
  Result<icu::UnicodeSet> TakeProperty();
  Result<char32_t> TakeSingle();
  std::optional<int> TakeUtf16Escape();
  Result<icu::UnicodeSet> InAnyCase(char32_t first, char32_t last, bool is_range) const;

  std::u32string pattern_;
  std::size_t at_ = 0;
};

}  // namespace skep::query
