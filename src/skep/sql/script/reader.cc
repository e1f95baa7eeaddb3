#include "skep/sql/script/reader.h"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/sql/check/obstacles.h"
#include "skep/sql/script/set_statement.h"

namespace skep {
namespace {

// A statement with its variables replaced.
class Expansion final : public Lexer::Origin {
 public:
  explicit Expansion(const Lexer& typed) : typed_(typed) {}

  // In the order of the text. `reference` is a part of what was typed.
  void Replace(std::string_view reference, std::string_view value) {
    CopyUpTo(reference.data());
    text_ += value;
    values_.push_back({.size = value.size(),
                       .end = text_.size(),
                       .typed_begin = copied_,
                       .typed_end = copied_ + reference.size()});
    copied_ += reference.size();
  }

  Lexer Finish(const char* end) {
    CopyUpTo(end);
    return {text_, ErrorCode::kBadInput, this};
  }

  Lexer Locate(std::size_t offset) const override {
    const auto next = std::ranges::upper_bound(values_, offset, {}, &Value::end);
    if (next != values_.end() && offset >= next->end - next->size) {
      offset = next->typed_begin;
    } else if (next != values_.begin()) {
      offset = offset - (next - 1)->end + (next - 1)->typed_end;
    }
    Lexer at = typed_;
    at.Advance(offset);
    return at;
  }

 private:
  struct Value {
    std::size_t size;
    std::size_t end;
    std::size_t typed_begin;
    std::size_t typed_end;
  };

  void CopyUpTo(const char* end) {
    text_.append(typed_.rest().data() + copied_, end);
    copied_ = end - typed_.rest().data();
  }

  Lexer typed_;
  std::string text_;
  std::size_t copied_ = 0;
  std::vector<Value> values_;
};

// A quote that is never closed takes all the rest.
std::size_t TokenLength(const Lexer& lexer) {
  const std::string_view rest = lexer.rest();
  const std::string_view word = lexer.PeekWord();
  const bool is_raw = EqualsIgnoreCase(word, "r") && rest.find_first_of("'\"") == 1;
  if (!word.empty() && !is_raw) return word.size();
  if (!is_raw && !lexer.AtString() && rest.front() != '`') return 1;
  const std::string_view quoted = rest.substr(word.size());
  return std::min(rest.size(), word.size() + std::min(QuotedLength(quoted, is_raw), quoted.size()));
}

// Moves to the semicolon, and returns the references on the way that are not in comments.
std::vector<std::string_view> SkipStatement(Lexer& lexer) {
  std::vector<std::string_view> references;
  while (!lexer.AtEnd() && !lexer.rest().starts_with(';')) {
    std::string_view token =
        lexer.rest().substr(0, std::max(ReferenceLength(lexer.rest()), TokenLength(lexer)));
    lexer.Advance(token.size());
    for (auto found = FindReference(token); !found.empty(); found = FindReference(token)) {
      references.push_back(found);
      token = {found.end(), token.end()};
    }
  }
  return references;
}

Result<Statement> ParseWhole(Lexer lexer, bool follows_set) {
  SKEP_ASSIGN(Statement statement, ParseStatement(lexer, follows_set));
  if (!lexer.AtEnd()) SKEP_TRY(lexer.Expect(";"));
  return statement;
}

class ScriptReader {
 public:
  ScriptReader(std::string_view script, Variables& variables)
      : lexer_(script, ErrorCode::kBadInput), variables_(variables), first_(variables) {}

  std::vector<Statement> Read() && {
    while (!lexer_.AtEnd() && refusals_ <= kMostObstacles) {
      if (lexer_.Accept(";")) continue;
      const Lexer start = lexer_;
      if (auto read = lexer_.Accept("SET") ? ReadSet(start.line()) : ReadOther(); !read)
        Refuse(start, std::move(read).error());
    }
    return std::move(statements_);
  }

 private:
  void Refuse(const Lexer& start, Error error) {
    ++refusals_;
    const bool makes_nothing = start.At("INSERT") || query::AtQuery(start) || start.At("SET");
    statements_.push_back(
        {.line = start.line(),
         .body = UnreadableStatement{.error = std::move(error), .may_define = !makes_nothing}});
  }

  Result<void> ReadSet(int line) {
    auto read = [&]() -> Result<void> {
      SKEP_ASSIGN(SetStatement set, ParseSet(lexer_, variables_));
      if (set.value) SKEP_TRY(variables_.Set(set.key, *set.value));
      statements_.push_back({.line = line, .body = std::move(set)});
      return {};
    }();
    SkipStatement(lexer_);
    lexer_.ConcealSoFar();
    line_of_set_ = lexer_.line();
    if (!read) read.error().at = fmt::format("line {}", line);
    return read;
  }

  Result<void> ReadOther() {
    const Lexer start = lexer_;
    const bool follows_set = start.line() == line_of_set_;
    const std::vector<std::string_view> references = SkipStatement(lexer_);
    std::shared_ptr<Expansion> expansion;
    Lexer text = start;
    if (!references.empty()) {
      expansion = std::make_shared<Expansion>(start);
      if (!Fill(*expansion, start, references)) return {};
      text = expansion->Finish(lexer_.rest().data());
      if (text.AtEnd()) return {};
      Lexer end = text;
      SkipStatement(end);
      if (!end.AtEnd()) return end.Reject("a semicolon from a variable cannot end a statement");
    }
    auto statement = ParseWhole(text, follows_set);
    if (!statement) {
      // It may be the rest of a value.
      if (follows_set) lexer_.ConcealSoFar();
      return Failure(std::move(statement).error());
    }
    if (const auto* reset = std::get_if<ResetStatement>(&statement->body))
      variables_.Reset(reset->key, first_);
    statement->origin = std::move(expansion);
    statements_.push_back(*std::move(statement));
    return {};
  }

  // Refuses the statement once for each reference that fails.
  bool Fill(Expansion& expansion, const Lexer& start,
            const std::vector<std::string_view>& references) {
    std::set<std::string_view> failed;
    Lexer at = start;
    for (const std::string_view reference : references) {
      if (failed.contains(reference) || failed.size() > kMostObstacles) continue;
      if (const auto value = variables_.Expand(reference)) {
        expansion.Replace(reference, *value);
      } else {
        failed.insert(reference);
        at.Advance(reference.data() - at.rest().data());
        Refuse(start, at.Reject(value.error().message, value.error().hint).error());
      }
    }
    return failed.empty();
  }

  Lexer lexer_;
  Variables& variables_;
  const Variables first_;
  std::vector<Statement> statements_;
  std::size_t refusals_ = 0;
  int line_of_set_ = 0;  // Where the last SET ended.
};

}  // namespace

std::vector<Statement> ReadScript(std::string_view script, Variables& variables) {
  return ScriptReader(script, variables).Read();
}

}  // namespace skep
