#include <algorithm>
#include <array>

#include "skep/base/text.h"
#include "skep/query/syntax/grammar.h"

namespace skep::query {
namespace {

// Where one of these stands for a value, a value is missing.
constexpr auto kNoValues = std::to_array<std::string_view>(
    {"FROM", "WHERE", "SELECT", "GROUP BY", "ORDER BY", "UNION", "AS", "THEN", "WHEN", "ELSE"});

}  // namespace

Result<Node> Grammar::ReadPrimary() {
  const Lexer at = lexer_;
  SKEP_ASSIGN(std::optional<Node> literal, ReadLiteral(lexer_));
  if (literal) return *std::move(literal);
  if (lexer_.At("(")) return ReadParenthesized();
  if (lexer_.At("[") || lexer_.At("{")) return ReadBracketed();
  if (lexer_.Accept("*")) return ReadStar(at, {});
  if (lexer_.Accept("CASE")) return ReadCase(at);
  if (const bool is_try = lexer_.Accept("TRY_CAST ("); is_try || lexer_.Accept("CAST (")) {
    SKEP_ASSIGN(Node value, ReadExpression());
    SKEP_TRY(lexer_.Expect("AS"));
    SKEP_ASSIGN(Node cast,
                ReadCastTo(at, std::move(value), is_try ? Node::Is::kTryCast : Node::Is::kCast));
    SKEP_TRY(lexer_.Expect(")"));
    return cast;
  }
  if (Lexer after = lexer_; after.Accept("EXISTS") && after.At("(") && AtQuery(after)) {
    lexer_ = after;
    SKEP_ASSIGN(Syntax query, ReadQueryInParentheses());
    if (query) return Node{.at = at, .is = Node::Is::kExists, .query = std::move(query)};
    lexer_ = at;
  }
  if (AtAny(lexer_, kNoValues)) return lexer_.Expected("an expression");
  return ReadNamed();
}

Result<Syntax> Grammar::ReadQueryInParentheses() {
  Lexer inside = lexer_;
  if (!inside.Accept("(") || !AtQuery(inside)) return nullptr;
  if (inside.At("(")) {
    // ((SELECT 1) + 1) is no query, and what follows the inner parentheses shows it.
    constexpr auto kGoOn = std::to_array<std::string_view>(
        {"UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER BY", "SORT BY", "LIMIT"});
    Lexer after = inside;
    int open = 0;
    do {
      if (after.AtEnd()) break;
      open += static_cast<int>(after.At("(")) - static_cast<int>(after.At(")"));
      if (after.AtString()) {
        SKEP_TRY(after.String("a text"));
      } else if (after.At("`")) {
        SKEP_TRY(after.Identifier("a name"));
      } else {
        after.Advance(std::max<std::size_t>(after.PeekWord().size(), 1));
      }
    } while (open > 0);
    if (!after.At(")") && !AtAny(after, kGoOn)) return nullptr;
    if (after.At(")")) {
      const Level level(*this);
      SKEP_TRY(level.Check(lexer_));
      const Lexer start = std::exchange(lexer_, inside);
      SKEP_ASSIGN(Syntax query, ReadQueryInParentheses());
      if (query) SKEP_TRY(lexer_.Expect(")"));
      if (!query) lexer_ = start;
      return query;
    }
  }
  lexer_ = inside;
  SKEP_ASSIGN(Syntax query, ReadQuery());
  SKEP_TRY(lexer_.Expect(")"));
  return query;
}

Result<Node> Grammar::ReadParenthesized() {
  const Lexer at = lexer_;
  SKEP_ASSIGN(Syntax query, ReadQueryInParentheses());
  if (query) return Node{.at = at, .is = Node::Is::kSubquery, .query = std::move(query)};
  SKEP_TRY(lexer_.Expect("("));
  SKEP_ASSIGN(auto values, ReadList(&Grammar::ReadField));
  SKEP_TRY(lexer_.Expect(")"));
  if (values.size() == 1) return std::move(values.front());
  return MakeNode(at, Node::Is::kCall, "struct", std::move(values));
}

Result<Node> Grammar::ReadCase(const Lexer& at) {
  std::optional<Node> subject;
  if (!lexer_.At("WHEN")) {
    SKEP_ASSIGN(subject, ReadExpression());
    // It is repeated for each branch.
    constexpr int kMostHeightOfSubject = 20;
    if (subject->height > kMostHeightOfSubject)
      return at.Reject("the value after CASE is too complex", "give it a name in a subquery");
  }
  std::vector<Node> args;
  do {
    SKEP_TRY(lexer_.Expect("WHEN"));
    const Lexer here = lexer_;
    SKEP_ASSIGN(Node condition, ReadExpression());
    if (subject) {
      SKEP_ASSIGN(condition, MakeCall(here, "=", *subject, std::move(condition)));
    }
    args.push_back(std::move(condition));
    SKEP_TRY(lexer_.Expect("THEN"));
    SKEP_ASSIGN(Node value, ReadExpression());
    args.push_back(std::move(value));
  } while (lexer_.At("WHEN"));
  if (lexer_.Accept("ELSE")) {
    SKEP_ASSIGN(Node otherwise, ReadExpression());
    args.push_back(std::move(otherwise));
  }
  SKEP_TRY(lexer_.Expect("END"));
  return MakeNode(at, Node::Is::kCall, "when", std::move(args));
}

Result<Node> Grammar::ReadNamed() {
  Node name{.at = lexer_, .is = Node::Is::kName};
  do {
    if (lexer_.Accept("*")) return ReadStar(name.at, std::move(name.names));
    SKEP_ASSIGN(name.names.emplace_back(),
                lexer_.Identifier(name.names.empty() ? "an expression" : "a name"));
  } while (lexer_.Accept("."));
  if (!lexer_.Accept("(")) return name;
  return ReadCall(name.at, ToLower(Join(name.names, ".")));
}

Result<Node> Grammar::ReadStar(const Lexer& at, std::vector<std::string> names) {
  Node star{.at = at, .is = Node::Is::kStar, .names = std::move(names)};
  if (lexer_.Accept("EXCEPT (") || lexer_.Accept("EXCLUDE (")) {
    SKEP_ASSIGN(star.args, ReadList(&Grammar::ReadExpression));
    SKEP_TRY(lexer_.Expect(")"));
  }
  return star;
}

// DuckDB's [1, 2] and {'a': 1}.
Result<Node> Grammar::ReadBracketed() {
  const Lexer at = lexer_;
  const bool is_struct = lexer_.At("{");
  const std::string_view close = is_struct ? "}" : "]";
  lexer_.Advance(1);
  std::vector<Node> args;
  while (!lexer_.Accept(close)) {
    if (!args.empty()) SKEP_TRY(lexer_.Expect(","));
    if (is_struct) {
      SKEP_ASSIGN(std::string name, lexer_.AtString() ? lexer_.String("a name") : ReadName());
      args.push_back(TextLiteral(at, std::move(name)));
      SKEP_TRY(lexer_.Expect(":"));
    }
    SKEP_ASSIGN(Node value, ReadExpression());
    args.push_back(std::move(value));
  }
  return MakeNode(at, Node::Is::kCall, is_struct ? "named_struct" : "array", std::move(args));
}

Result<Node> Grammar::ReadCastTo(const Lexer& at, Node value, Node::Is is) {
  SKEP_ASSIGN(Node cast, MakeCall(at, {}, std::move(value)));
  cast.is = is;
  SKEP_ASSIGN(cast.type, ReadCastType(lexer_));
  return cast;
}

}  // namespace skep::query
