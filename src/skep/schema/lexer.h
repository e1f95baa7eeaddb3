#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "skep/base/result.h"

namespace skep {

// Reads HiveQL's tokens on demand, for types, partition filters and statements alike. It always
// rests at the start of a token, past blanks and comments. A copy is a bookmark.
//
// A "phrase" is keywords and symbols with single spaces between them, such as "IF NOT EXISTS" or
// "<=". Keywords match whole words in any letter case; none is reserved.
class Lexer {
 public:
  // For a text that was made from another, which is the one that its user knows.
  class Origin {
   public:
    virtual ~Origin() = default;
    // The place there that the byte at `offset` came from.
    virtual Lexer Locate(std::size_t offset) const = 0;
  };

  // `text` and `origin` must outlive the lexer. Its failures have `code`. With an origin, they
  // quote that, and lines are those of that.
  Lexer(std::string_view text, ErrorCode code, const Origin* origin = nullptr);

  bool AtEnd() const { return rest_.empty(); }
  bool AtString() const { return rest_.starts_with('\'') || rest_.starts_with('"'); }
  bool At(std::string_view phrase) const { return Lexer(*this).Accept(phrase); }
  // The unquoted word that comes next; empty if something else does.
  std::string_view PeekWord() const;
  int line() const;
  // The text from the next token on.
  std::string_view rest() const { return rest_; }

  // Moves past so many bytes of it, and any gap after them.
  void Advance(std::size_t bytes);

  // Consumes all of `phrase` or nothing.
  bool Accept(std::string_view phrase);
  Result<void> Expect(std::string_view phrase);

  // In these, `what` completes "expected ...".
  // A word or a name in backticks, in its own letter case.
  Result<std::string> Identifier(std::string_view what);
  // A literal in single or double quotes, with its escapes resolved.
  Result<std::string> String(std::string_view what);
  Result<int> Integer(std::string_view what, int least, int most);
  // Everything before the next blank or character of `stops`. May be empty.
  std::string_view Bare(std::string_view stops);

  // Keeps the text before the next token out of every failure from now on.
  void ConcealSoFar() { shown_ = rest_; }

  // A failure at the next token, with its line, column and a caret. It never shows the value of a
  // SET on that line, which may be a secret.
  Failure Reject(std::string message, std::string hint = {}) const;
  // "expected <what>, found <the next token>".
  Failure Expected(std::string_view what, std::string hint = {}) const;

 private:
  std::string_view text_;
  std::string_view rest_;
  std::string_view shown_;  // The end of `text_` that a failure may quote.
  int line_ = 1;
  ErrorCode code_;
  const Origin* origin_;
};

// `name` as Lexer::Identifier reads it: in backticks unless it is a word.
std::string QuoteIdentifier(std::string_view name);

}  // namespace skep
