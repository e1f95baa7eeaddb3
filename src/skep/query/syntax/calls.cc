#include <algorithm>
#include <array>

#include "skep/base/text.h"
#include "skep/query/syntax/grammar.h"

namespace skep::query {
namespace {

constexpr auto kTimeUnits = std::to_array<std::string_view>(
    {"YEAR ,", "QUARTER ,", "MONTH ,", "WEEK ,", "DAY ,", "DAYOFYEAR ,", "HOUR ,", "MINUTE ,",
     "SECOND ,", "MILLISECOND ,", "MICROSECOND ,"});

// The words that may stand for the commas of a call.
std::span<const std::string_view> SeparatorsOf(std::string_view function) {
  static constexpr auto kWords = std::to_array<std::string_view>({"PLACING", "FROM", "FOR", "IN"});
  const std::span words(kWords);
  if (function == "overlay") return words.first(3);
  if (function == "substr" || function == "substring") return words.subspan(1, 2);
  return function == "position" ? words.last(1) : words.first(0);
}

bool AtLambda(Lexer lexer) {
  const bool has_list = lexer.Accept("(");
  do {
    if (lexer.PeekWord().empty() && !lexer.At("`")) return false;
    if (!lexer.Identifier("a name")) return false;
  } while (has_list && lexer.Accept(","));
  return (!has_list || lexer.Accept(")")) && lexer.At("->");
}

}  // namespace

Result<Node> Grammar::ReadCall(const Lexer& at, std::string function) {
  CallClauses clauses{.distinct = lexer_.Accept("DISTINCT")};
  if (!clauses.distinct && !lexer_.At("ALL )") && !lexer_.At("ALL ,")) lexer_.Accept("ALL");
  std::vector<Node> args;
  SKEP_TRY(ReadSpecialArguments(function, args));
  const auto separators = SeparatorsOf(function);
  while (!lexer_.At(")") && !lexer_.At("IGNORE NULLS") && !lexer_.At("RESPECT NULLS")) {
    const bool has_word = !args.empty() && args.size() <= separators.size() &&
                          lexer_.Accept(separators[args.size() - 1]);
    if (!args.empty() && !has_word && !lexer_.Accept(",")) return lexer_.Expected("\",\" or \")\"");
    const Level level(*this);
    SKEP_TRY(level.Check(lexer_));
    SKEP_ASSIGN(Node arg, function == "position" ? ReadValue()
                          : function == "struct" ? ReadField()
                                                 : ReadArgument());
    args.push_back(std::move(arg));
  }
  if (lexer_.Accept("IGNORE NULLS")) clauses.ignores_nulls = true;
  if (lexer_.Accept("RESPECT NULLS")) clauses.ignores_nulls = false;
  SKEP_TRY(lexer_.Expect(")"));
  SKEP_TRY(ReadCallClauses(clauses));
  SKEP_ASSIGN(Node call, MakeNode(at, Node::Is::kCall, std::move(function), std::move(args)));
  if (clauses.distinct || clauses.ignores_nulls || !clauses.within_group.empty() ||
      clauses.filter || clauses.over)
    call.clauses = std::make_shared<const CallClauses>(std::move(clauses));
  return call;
}

// Reads the arguments at the start that are no expressions.
Result<void> Grammar::ReadSpecialArguments(std::string& function, std::vector<Node>& args) {
  const Lexer at = lexer_;
  if (function == "trim") return ReadTrimArguments(function, args);
  if (function == "extract") {
    SKEP_ASSIGN(std::string field, lexer_.AtString() ? lexer_.String("a field") : ReadName());
    args.push_back(TextLiteral(at, std::move(field)));
    SKEP_TRY(lexer_.Expect("FROM"));
    SKEP_ASSIGN(Node source, ReadExpression());
    args.push_back(std::move(source));
    return {};
  }
  const bool adds = function == "timestampadd" || function == "dateadd" || function == "date_add";
  const bool subtracts = function == "timestampdiff" || function == "datediff" ||
                         function == "date_diff" || function == "timediff";
  if (!(adds || subtracts) || !AtAny(lexer_, kTimeUnits)) return {};
  // With two arguments, the word is a column.
  SKEP_ASSIGN(args, ReadList(&Grammar::ReadExpression));
  if (args.size() != 3) return {};
  args[0] = TextLiteral(at, ToLower(at.PeekWord()));
  function = adds ? "timestampadd" : "timestampdiff";
  return {};
}

Result<void> Grammar::ReadTrimArguments(std::string& function, std::vector<Node>& args) {
  const auto accept_side = [&](const std::string& word) {
    return !lexer_.At(word + " )") && !lexer_.At(word + " ,") && lexer_.Accept(word);
  };
  if (accept_side("LEADING")) {
    function = "ltrim";
  } else if (accept_side("TRAILING")) {
    function = "rtrim";
  } else {
    accept_side("BOTH");
  }
  const bool has_characters = !lexer_.Accept("FROM");
  do {
    SKEP_ASSIGN(Node value, ReadExpression());
    args.push_back(std::move(value));
  } while (has_characters && args.size() == 1 && lexer_.Accept("FROM"));
  return {};
}

Result<Node> Grammar::ReadArgument() {
  const Lexer at = lexer_;
  if (AtLambda(lexer_)) {
    std::vector<std::string> names(1);
    if (lexer_.At("(")) {
      SKEP_ASSIGN(names, ReadNamesInParentheses());
    } else {
      SKEP_ASSIGN(names[0], ReadName());
    }
    SKEP_TRY(lexer_.Expect("->"));
    SKEP_ASSIGN(Node body, ReadExpression());
    SKEP_ASSIGN(Node lambda, MakeCall(at, {}, std::move(body)));
    lambda.is = Node::Is::kLambda;
    lambda.names = std::move(names);
    return lambda;
  }
  return ReadExpression();
}

Result<Node> Grammar::ReadField() {
  const Lexer at = lexer_;
  SKEP_ASSIGN(Node value, ReadExpression());
  // Any other word shows that a parenthesis is missing.
  Lexer after = lexer_;
  const bool has_bare_name =
      AtAlias(/*of_table=*/false) && after.Identifier("") && (after.At(",") || after.At(")"));
  if (!has_bare_name && !lexer_.Accept("AS")) return value;
  SKEP_ASSIGN(Node alias, MakeCall(at, {}, std::move(value)));
  alias.is = Node::Is::kAlias;
  SKEP_ASSIGN(alias.names.emplace_back(), ReadName());
  return alias;
}

Result<void> Grammar::ReadCallClauses(CallClauses& clauses) {
  if (lexer_.Accept("WITHIN GROUP (")) {
    SKEP_TRY(lexer_.Expect("ORDER BY"));
    SKEP_ASSIGN(clauses.within_group, ReadList(&Grammar::ReadSortItem));
    SKEP_TRY(lexer_.Expect(")"));
  }
  if (lexer_.Accept("FILTER ( WHERE")) {
    SKEP_ASSIGN(clauses.filter, ReadExpression());
    SKEP_TRY(lexer_.Expect(")"));
  }
  if (lexer_.Accept("IGNORE NULLS")) clauses.ignores_nulls = true;
  if (lexer_.Accept("RESPECT NULLS")) clauses.ignores_nulls = false;
  if (lexer_.Accept("OVER")) {
    SKEP_ASSIGN(clauses.over, ReadWindow());
  }
  return {};
}

Result<Window> Grammar::ReadWindow() {
  constexpr auto kClauses = std::to_array<std::string_view>(
      {"PARTITION BY", "DISTRIBUTE BY", "CLUSTER BY", "ORDER BY", "SORT BY", "ROWS", "RANGE"});
  Window window{.at = lexer_};
  const bool has_parentheses = lexer_.Accept("(");
  if (!has_parentheses || (!lexer_.At(")") && !AtAny(lexer_, kClauses))) {
    SKEP_ASSIGN(window.name, lexer_.Identifier("a window"));
    if (has_parentheses) SKEP_TRY(lexer_.Expect(")"));
    return window;
  }
  // Hive also sorts by it, and Spark does not.
  if (lexer_.At("CLUSTER BY"))
    return lexer_.Reject("CLUSTER BY is not supported here", "use PARTITION BY and ORDER BY");
  if (lexer_.Accept("PARTITION BY") || lexer_.Accept("DISTRIBUTE BY")) {
    SKEP_ASSIGN(window.partition, ReadList(&Grammar::ReadExpression));
  }
  if (lexer_.Accept("ORDER BY") || lexer_.Accept("SORT BY")) {
    SKEP_ASSIGN(window.order, ReadList(&Grammar::ReadSortItem));
  }
  window.is_range = lexer_.Accept("RANGE");
  if (window.is_range || lexer_.Accept("ROWS")) {
    const bool has_both = lexer_.Accept("BETWEEN");
    SKEP_ASSIGN(FrameBound first, ReadFrameBound());
    FrameBound last{.words = "CURRENT ROW"};
    if (has_both) {
      SKEP_TRY(lexer_.Expect("AND"));
      SKEP_ASSIGN(last, ReadFrameBound());
    }
    window.frame = {std::move(first), std::move(last)};
  }
  SKEP_TRY(lexer_.Expect(")"));
  return window;
}

Result<FrameBound> Grammar::ReadFrameBound() {
  for (const char* words : {"CURRENT ROW", "UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING"}) {
    if (lexer_.Accept(words)) return FrameBound{.words = words};
  }
  SKEP_ASSIGN(Node offset, ReadExpression());
  for (const char* words : {"PRECEDING", "FOLLOWING"}) {
    if (lexer_.Accept(words)) return FrameBound{.words = words, .offset = std::move(offset)};
  }
  return lexer_.Expected("PRECEDING or FOLLOWING");
}

}  // namespace skep::query
