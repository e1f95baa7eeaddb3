#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/syntax/grammar.h"

namespace skep::query {
namespace {

constexpr int kMostHeight = 250;
constexpr int kMostDepth = 100;
constexpr std::string_view kFlatten = "give some of its parts a name in a subquery or a view";

struct Operator {
  std::string_view token;
  int strength;
  std::string_view function;
};

// A token comes before those that it begins with.
constexpr auto kOperators = std::to_array<Operator>({
    {"*", 6, "*"},   {"/", 6, "/"},       {"%", 6, "%"},     {"DIV", 6, "div"}, {"+", 5, "+"},
    {"-", 5, "-"},   {"||", 5, "concat"}, {">>>", 4, ">>>"}, {">>", 4, ">>"},   {"<<", 4, "<<"},
    {"&", 3, "&"},   {"^", 2, "^"},       {"|", 1, "|"},     {"<=>", 0, "<=>"}, {"<=", 0, "<="},
    {"<>", 0, "!="}, {"!=", 0, "!="},     {"!>", 0, "<="},   {"!<", 0, ">="},   {">=", 0, ">="},
    {"==", 0, "="},  {"=", 0, "="},       {"<", 0, "<"},     {">", 0, ">"},
});

const Operator* OperatorAt(const Lexer& lexer) {
  if (lexer.rest().starts_with("/*")) return nullptr;
  const auto* found = std::ranges::find_if(kOperators, [&](const Operator& candidate) {
    return candidate.token == "DIV" ? EqualsIgnoreCase(lexer.PeekWord(), candidate.token)
                                    : lexer.rest().starts_with(candidate.token);
  });
  return found == kOperators.end() ? nullptr : found;
}

// One "and" or "or" of all, so that a thousand conditions are not a thousand levels.
Result<Node> Chain(std::string function, std::vector<Node> operands) {
  if (operands.size() == 1) return std::move(operands.front());
  const Lexer at = operands.front().at;
  return MakeNode(at, Node::Is::kCall, std::move(function), std::move(operands));
}

Result<Node> NegateIf(bool negated, const Lexer& at, Result<Node> value) {
  if (!negated || !value) return value;
  return MakeCall(at, "not", *std::move(value));
}

}  // namespace

Result<void> Grammar::Level::Check(const Lexer& at) const {
  if (depth_ <= kMostDepth) return {};
  return at.Reject(fmt::format("the query is nested more than {} levels deep", kMostDepth),
                   std::string(kFlatten));
}

Result<Node> MakeNode(const Lexer& at, Node::Is is, std::string text, std::vector<Node> args) {
  Node node{.at = at, .is = is, .text = std::move(text), .args = std::move(args)};
  for (const Node& arg : node.args) node.height = std::max(node.height, arg.height + 1);
  if (node.height <= kMostHeight) return node;
  return at.Reject(fmt::format("the expression has more than {} levels", kMostHeight),
                   std::string(kFlatten));
}

bool AtAny(const Lexer& lexer, std::span<const std::string_view> phrases) {
  const std::string_view word = lexer.PeekWord();
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return EqualsIgnoreCase(phrase.substr(0, phrase.find(' ')), word) && lexer.At(phrase);
  });
}

Result<Node> Grammar::ReadAliased() {
  SKEP_ASSIGN(Node value, ReadExpression());
  const bool has_as = lexer_.Accept("AS");
  if (!has_as && !AtAlias(/*of_table=*/false)) return value;
  Node alias{.at = value.at, .is = Node::Is::kAlias, .height = value.height};
  alias.args.push_back(std::move(value));
  if (has_as && lexer_.At("(")) {
    SKEP_ASSIGN(alias.names, ReadNamesInParentheses());
  } else {
    SKEP_ASSIGN(alias.names.emplace_back(), ReadName());
  }
  return alias;
}

Result<Node> Grammar::ReadExpression() {
  const Level level(*this);
  SKEP_TRY(level.Check(lexer_));
  return ReadChain(/*conjunction=*/false);
}

Result<Node> Grammar::ReadChain(bool conjunction) {
  const std::string function = conjunction ? "and" : "or";
  std::vector<Node> operands;
  do {
    SKEP_ASSIGN(Node operand, conjunction ? ReadNegation() : ReadChain(/*conjunction=*/true));
    operands.push_back(std::move(operand));
  } while (lexer_.Accept(function));
  return Chain(function, std::move(operands));
}

Result<Node> Grammar::ReadNegation() {
  const Lexer at = lexer_;
  if (lexer_.Accept("NOT") || lexer_.Accept("!")) {
    const Level level(*this);
    SKEP_TRY(level.Check(at));
    return NegateIf(true, at, ReadNegation());
  }
  SKEP_ASSIGN(Node value, ReadValue());
  return ReadPredicate(std::move(value));
}

Result<Node> Grammar::ReadPredicate(Node value) {
  constexpr auto kPredicates =
      std::to_array<std::string_view>({"BETWEEN", "IN (", "LIKE", "ILIKE", "RLIKE", "REGEXP"});
  const Lexer at = lexer_;
  if (lexer_.Accept("IS")) return ReadIs(std::move(value));
  const bool negated = lexer_.Accept("NOT") || lexer_.Accept("!");
  if (!AtAny(lexer_, kPredicates)) {
    if (negated) return lexer_.Expected("BETWEEN, IN, LIKE or RLIKE");
    return value;
  }
  const std::string word = ToLower(lexer_.PeekWord());
  lexer_.Advance(word.size());
  if (word == "in") return NegateIf(negated, at, ReadIn(std::move(value)));
  if (word == "like" || word == "ilike") {
    SKEP_ASSIGN(Node like, ReadLike(std::move(value), word));
    // NOT LIKE ANY holds if any pattern fails to match.
    if (negated && !like.IsCall(word)) like.text = like.IsCall("or") ? "and" : "or";
    return NegateIf(negated, at, std::move(like));
  }
  SKEP_ASSIGN(Node first, ReadValue());
  if (word != "between")
    return NegateIf(negated, at, MakeCall(at, "rlike", std::move(value), std::move(first)));
  SKEP_TRY(lexer_.Expect("AND"));
  SKEP_ASSIGN(Node last, ReadValue());
  return NegateIf(negated, at,
                  MakeCall(at, "between", std::move(value), std::move(first), std::move(last)));
}

Result<Node> Grammar::ReadIn(Node value) {
  const Lexer at = lexer_;
  SKEP_ASSIGN(Syntax query, ReadQueryInParentheses());
  std::vector<Node> args;
  if (query && value.IsCall("struct")) {
    args = std::move(value.args);
  } else {
    args.push_back(std::move(value));
  }
  if (query) {
    SKEP_ASSIGN(Node in, MakeNode(at, Node::Is::kInQuery, {}, std::move(args)));
    in.query = std::move(query);
    return in;
  }
  SKEP_TRY(lexer_.Expect("("));
  SKEP_ASSIGN(auto choices, ReadList(&Grammar::ReadExpression));
  SKEP_TRY(lexer_.Expect(")"));
  std::ranges::move(choices, std::back_inserter(args));
  return MakeNode(at, Node::Is::kCall, "in", std::move(args));
}

// With ANY or ALL, one "or" or "and" of a call for each pattern.
Result<Node> Grammar::ReadLike(Node value, const std::string& function) {
  const Lexer at = lexer_;
  const bool all = lexer_.Accept("ALL (");
  if (all || lexer_.Accept("ANY (") || lexer_.Accept("SOME (")) {
    SKEP_ASSIGN(auto patterns, ReadList(&Grammar::ReadExpression));
    SKEP_TRY(lexer_.Expect(")"));
    if (value.height > kMostDepth / 10)
      return at.Reject("this operand of LIKE is too complex", std::string(kFlatten));
    for (Node& pattern : patterns) {
      SKEP_ASSIGN(pattern, MakeCall(at, function, value, std::move(pattern)));
    }
    return Chain(all ? "and" : "or", std::move(patterns));
  }
  SKEP_ASSIGN(Node pattern, ReadValue());
  if (!lexer_.Accept("ESCAPE")) return MakeCall(at, function, std::move(value), std::move(pattern));
  SKEP_ASSIGN(std::string escape, lexer_.String("a character"));
  return MakeCall(at, function, std::move(value), std::move(pattern),
                  TextLiteral(at, std::move(escape)));
}

Result<Node> Grammar::ReadIs(Node value) {
  const Lexer at = lexer_;
  const bool negated = lexer_.Accept("NOT") || lexer_.Accept("!");
  if (lexer_.Accept("NULL") || lexer_.Accept("UNKNOWN"))
    return MakeCall(at, negated ? "isnotnull" : "isnull", std::move(value));
  const bool distinct = lexer_.Accept("DISTINCT FROM");
  if (!distinct && !lexer_.At("TRUE") && !lexer_.At("FALSE"))
    return lexer_.Expected("NULL, TRUE, FALSE or DISTINCT FROM");
  SKEP_ASSIGN(Node other, distinct ? ReadValue() : ReadPrimary());
  return NegateIf(negated != distinct, at, MakeCall(at, "<=>", std::move(value), std::move(other)));
}

Result<Node> Grammar::ReadOperations(int weakest) {
  SKEP_ASSIGN(Node left, ReadOperand());
  for (const Operator* found = nullptr;
       (found = OperatorAt(lexer_)) != nullptr && found->strength >= weakest;) {
    const Lexer at = lexer_;
    lexer_.Advance(found->token.size());
    SKEP_ASSIGN(Node right, ReadOperations(found->strength + 1));
    SKEP_ASSIGN(left,
                MakeCall(at, std::string(found->function), std::move(left), std::move(right)));
  }
  return left;
}

Result<Node> Grammar::ReadOperand() {
  const Lexer at = lexer_;
  if (const char sign = lexer_.AtEnd() ? ' ' : lexer_.rest().front();
      (sign == '-' || sign == '+' || sign == '~') && !AtNumber(lexer_)) {
    const Level level(*this);
    SKEP_TRY(level.Check(at));
    lexer_.Advance(1);
    SKEP_ASSIGN(Node operand, ReadOperand());
    return MakeCall(at,
                    sign == '-'   ? "negative"
                    : sign == '+' ? "positive"
                                  : "~",
                    std::move(operand));
  }
  SKEP_ASSIGN(Node value, ReadPrimary());
  while (true) {
    const Lexer here = lexer_;
    if (lexer_.Accept("[")) {
      SKEP_ASSIGN(Node index, ReadExpression());
      SKEP_TRY(lexer_.Expect("]"));
      SKEP_ASSIGN(value, MakeCall(here, "[]", std::move(value), std::move(index)));
    } else if (lexer_.Accept(".")) {
      SKEP_ASSIGN(std::string field, lexer_.Identifier("the name of a field"));
      SKEP_ASSIGN(value,
                  MakeCall(here, ".", std::move(value), TextLiteral(here, std::move(field))));
    } else if (lexer_.Accept("::")) {
      SKEP_ASSIGN(value, ReadCastTo(here, std::move(value), Node::Is::kCast));
    } else if (lexer_.At("COLLATE")) {
      return lexer_.Reject("COLLATE is not supported", "strings compare byte by byte; use lower()");
    } else {
      return value;
    }
  }
}

Result<SortItem> Grammar::ReadSortItem() {
  SKEP_ASSIGN(Node value, ReadExpression());
  SortItem item{.value = std::move(value),
                .descending = !lexer_.Accept("ASC") && lexer_.Accept("DESC")};
  item.nulls_first =
      lexer_.Accept("NULLS FIRST") || (!lexer_.Accept("NULLS LAST") && !item.descending);
  return item;
}

}  // namespace skep::query
