#pragma once

#include <cstdint>
#include <string_view>

#include "skep/rows/column/tokens.h"

namespace skep {

// Steps through the tokens of one JSON text, which simdjson finds with the best vector instructions
// that the processor has. The grammar and the spelling of bare words are the caller's to check.
// simdjson's own front ends do not serve: one rounds numbers, and the other takes twice as long.
//
// The cursors of a thread share their memory, so only the last one started may be used.
class TokenCursor {
 public:
  static constexpr std::string_view kNotUtf8 = "it is not UTF-8";  // An answer of Start.

  TokenCursor() = default;
  TokenCursor(const TokenCursor&) = delete;
  TokenCursor& operator=(const TokenCursor&) = delete;
  TokenCursor(TokenCursor&&) = delete;
  TokenCursor& operator=(TokenCursor&&) = delete;
  // Gives back the memory that an unusually long text took.
  ~TokenCursor();

  // Returns why the text cannot be cut into tokens, or nothing. `text` must be followed by a
  // white-space byte and padding.
  std::string_view Start(std::string_view text);

  const char* text() const { return text_; }
  bool has_escapes() const { return has_escapes_; }
  std::int64_t tokens_left() const { return end_ - next_; }
  bool at_end() const { return next_ == end_; }
  // Of the next token.
  const char* position() const { return text_ + *next_; }
  // The next token's first byte, or white space at the end.
  char Peek() const { return *position(); }
  char PeekLast() const { return text_[end_[-1]]; }

  // Passes the next token if it is this punctuation mark.
  bool Skip(char mark) {
    if (Peek() != mark) return false;
    ++next_;
    return true;
  }

  // Empty at the end, after which the cursor must be started again.
  [[gnu::always_inline]] std::string_view Take() {
    const char* const begin = position();
    ++next_;
    return TrimJsonEnd({begin, position()});
  }

  // What is between the next token's quotes, with its escapes.
  [[gnu::always_inline]] std::string_view TakeSpelling() {
    const std::string_view token = Take();
    return {token.begin() + 1, token.end() - 1};
  }

  // A place to come back to: it points at a token's offset in the text, which those of the next
  // tokens follow. Two more stand after the last, both for the text's end.
  using Mark = const std::uint32_t*;
  Mark mark() const { return next_; }
  void MoveTo(Mark mark) { next_ = mark; }

  enum class HalfPairs : std::uint8_t { kRefuse, kReplace };

  // Turns a spelling into its string, which lasts until the next call. False for a bad escape.
  bool Unescape(std::string_view& text, HalfPairs half_pairs = HalfPairs::kRefuse) const {
    return !has_escapes_ || !text.contains('\\') || ResolveEscapes(text, half_pairs);
  }

 private:
  static bool ResolveEscapes(std::string_view& text, HalfPairs half_pairs);

  const char* text_ = nullptr;
  // Where each token begins. The text's length stands twice after the last.
  const std::uint32_t* next_ = nullptr;
  const std::uint32_t* end_ = nullptr;
  bool has_escapes_ = false;
};

}  // namespace skep
