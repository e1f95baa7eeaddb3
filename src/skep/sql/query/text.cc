#include "skep/sql/query/text.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "skep/base/text.h"
#include "skep/sql/clauses.h"

namespace skep {
namespace {

// Not $, ? and #, with which DuckDB would read the text otherwise than the lexer has.
constexpr std::string_view kSymbols = "()[]{},.:+-*/%<>=!|&~^";

constexpr auto kRespelled = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"LEFT SEMI JOIN", "SEMI JOIN"},
    {"LEFT ANTI JOIN", "ANTI JOIN"},
    {"SORT BY", "ORDER BY"},
    {"CLUSTER BY", "ORDER BY"},
    {"DISTRIBUTE BY", "PARTITION BY"},  // In a window.
    {"<=>", "IS NOT DISTINCT FROM"},
});

constexpr auto kUnsupportedInQuery = std::to_array<UnsupportedPhrase>({
    {"LATERAL VIEW", "use unnest(column) in the select list, or join with it"},
    {"TRANSFORM (", "a query cannot run a program"},
    {"RLIKE", "use regexp_matches(text, pattern)"},
    {"^", "it is xor in Hive and a power in DuckDB: write xor(a, b) or pow(a, b)"},
});

Failure RejectVariable(const Lexer& at) {
  return at.Reject("variables are not supported",
                   R"(let the shell put the value in; in a string, $\173 stands for ${)");
}

// DuckDB would take the rest of 1L or 0x10 for the column's name.
Result<void> CheckNumber(const Lexer& at, std::string_view word) {
  const std::size_t letter = word.find_first_not_of("0123456789");
  if (letter == std::string_view::npos ||
      (std::tolower(word[letter]) == 'e' &&
       word.find_first_not_of("0123456789", letter + 1) == std::string_view::npos))
    return {};
  return at.Reject("a number cannot have letters in it",
                   "use CAST for a type, and backticks for a name");
}

class QueryReader {
 public:
  QueryReader(Lexer& lexer, QueryText& query) : lexer_(lexer), query_(query) {}

  Result<void> Read() {
    while (!lexer_.AtEnd() && !lexer_.At(";") && (depth_ > 0 || !lexer_.At("INSERT"))) {
      if (dropping_at_ == depth_ && EndsDroppedClause()) dropping_at_ = kNotDropping;
      // Which task gets which rows means nothing here.
      if (dropping_at_ == kNotDropping && !MayBeWindow() && lexer_.Accept("DISTRIBUTE BY")) {
        dropping_at_ = depth_;
        continue;
      }
      const Lexer start = lexer_;
      SKEP_ASSIGN(const std::string spelled, ReadToken());
      if (dropping_at_ != kNotDropping) continue;
      query_.tokens.push_back({.offset = query_.sql.size(), .at = start});
      query_.sql += spelled;
    }
    return {};
  }

 private:
  static constexpr int kNotDropping = -1;

  bool MayBeWindow() const { return !is_query_.back(); }

  bool EndsDroppedClause() const {
    constexpr auto kNext = std::to_array<std::string_view>(
        {")", "SORT BY", "ORDER BY", "LIMIT", "UNION", "INTERSECT", "EXCEPT"});
    return std::ranges::any_of(kNext, [&](std::string_view phrase) { return lexer_.At(phrase); });
  }

  Result<std::string> ReadToken() {
    const Lexer start = lexer_;
    if (lexer_.AtString() || lexer_.At("`")) {
      const bool is_string = lexer_.AtString();
      SKEP_ASSIGN(const std::string text,
                  is_string ? ReadValueString(lexer_, "a value") : lexer_.Identifier("a name"));
      if (text.contains('\0')) return start.Reject("a query cannot have a NUL character in it");
      // With the space, no letter before the quote can pass for a prefix.
      return fmt::format("{}{} ", query_.sql.ends_with(' ') || !is_string ? "" : " ",
                         is_string ? DuckString(text) : DuckName(text));
    }
    SKEP_TRY(RefuseAny(lexer_, kUnsupportedInQuery));
    if (MayBeWindow() && lexer_.At("CLUSTER BY"))
      return lexer_.Reject("CLUSTER BY is not supported here", "use PARTITION BY and ORDER BY");
    for (const auto& [phrase, respelled] : kRespelled) {
      if (lexer_.Accept(phrase)) return fmt::format(" {} ", respelled);
    }
    if (lexer_.At("${")) return RejectVariable(start);
    std::string_view token = lexer_.PeekWord();
    if (token.empty()) token = lexer_.rest().substr(0, 1);
    if (lexer_.At("/*") || (lexer_.PeekWord().empty() && !kSymbols.contains(token)))
      return lexer_.Expected("more of the query");
    if (token == ")" && depth_ == 0) return lexer_.Reject("this parenthesis closes none");
    depth_ += (token == "(" ? 1 : 0) - (token == ")" ? 1 : 0);
    is_query_.resize(depth_ + 1);
    if (EqualsIgnoreCase(token, "select")) is_query_.back() = true;
    lexer_.Advance(token.size());

    if (std::isdigit(token.front()) != 0) SKEP_TRY(CheckNumber(start, token));
    if (EqualsIgnoreCase(token, "limit")) {
      if (Lexer ahead = lexer_; ahead.Integer("", 0, INT_MAX) && ahead.At(","))
        return start.Reject("LIMIT with two numbers is not supported", "write LIMIT n OFFSET m");
    }
    const bool has_gap = start.rest().size() - lexer_.rest().size() > token.size();
    if (EqualsIgnoreCase(token, "default") && lexer_.At(".")) return DuckName(token);
    if (EqualsIgnoreCase(token, "array") && lexer_.At("(")) return "list_value";
    return fmt::format("{}{}", token, has_gap ? " " : "");
  }

  Lexer& lexer_;
  QueryText& query_;
  int depth_ = 0;
  std::vector<bool> is_query_ = {true};  // For each depth.
  int dropping_at_ = kNotDropping;
};

}  // namespace

std::size_t QueryText::TokenAt(std::size_t offset) const {
  const auto after = std::ranges::upper_bound(tokens, offset, {}, &Token::offset);
  return std::max<std::ptrdiff_t>(after - tokens.begin(), 1) - 1;
}

std::size_t QueryText::EndOf(std::size_t token) const {
  return token + 1 < tokens.size() ? tokens[token + 1].offset : sql.size();
}

bool AtQuery(Lexer lexer) {
  while (lexer.At("(")) lexer.Advance(1);
  return lexer.At("SELECT") || lexer.At("WITH") || lexer.At("VALUES");
}

Result<void> ReadQuery(Lexer& lexer, QueryText& query) {
  if (!query.sql.empty()) query.sql += ' ';
  return QueryReader(lexer, query).Read();
}

Result<std::string> ReadValueString(Lexer& lexer, std::string_view what) {
  const Lexer start = lexer;
  SKEP_ASSIGN(std::string text, lexer.String(what));
  const std::string_view typed = start.rest().substr(0, start.rest().size() - lexer.rest().size());
  if (text.contains("${") && typed.contains("${")) return RejectVariable(start);
  return text;
}

std::string DuckString(std::string_view text) {
  return fmt::format("'{}'", fmt::join(Split(text, '\''), "''"));
}

std::string DuckName(std::string_view name) {
  return fmt::format(R"("{}")", fmt::join(Split(name, '"'), R"("")"));
}

}  // namespace skep
