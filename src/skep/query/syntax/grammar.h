#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "skep/query/syntax/tree.h"

namespace skep::query {

// The rules of the grammar. Each reads one thing at the lexer's place, and moves past it.
class Grammar {
 public:
  explicit Grammar(Lexer& lexer) : lexer_(lexer) {}

  // In parser.cc.
  Result<Prelude> ReadPrelude();
  Result<Syntax> ReadQuery(const Prelude& prelude = {});

 private:
  // Keeps the recursion, here and in whatever walks the tree, within the stack.
  class Level {
   public:
    explicit Level(Grammar& grammar) : depth_(++grammar.depth_) {}
    Level(const Level&) = delete;
    ~Level() { --depth_; }
    Result<void> Check(const Lexer& at) const;

   private:
    int& depth_;
  };

  template <typename T>
  Result<std::vector<T>> ReadList(Result<T> (Grammar::*read)()) {
    std::vector<T> list;
    do {
      SKEP_ASSIGN(T item, (this->*read)());
      list.push_back(std::move(item));
    } while (lexer_.Accept(","));
    return list;
  }

  Result<NamedQuery> ReadNamedQuery();
  Result<QueryNode> ReadSetOperations(bool intersections);
  Result<QueryNode> ReadSimpleQuery();
  Result<Select> ReadSelect(From from);
  Result<void> ReadSelectClauses(Select& select);
  Result<Values> ReadValues();
  Result<std::vector<Node>> ReadRow();
  Result<void> ReadOrderAndLimit(QueryNode& query);

  // In group_by.cc.
  Result<GroupBy> ReadGroupBy();
  Result<std::vector<GroupBy::Set>> ReadGroupingItem(GroupBy& group_by);
  Result<GroupBy::Set> ReadGroupingSet(GroupBy& group_by);

  // In from.cc.
  Result<From> ReadFrom();
  Result<FromItem> ReadFromItem();
  Result<void> ReadSource(FromItem& item);
  Result<void> ReadLateralViews(From& from);
  Result<TableName> ReadTableName();
  Result<Alias> ReadAlias();
  Result<std::string> ReadName() { return lexer_.Identifier("a name"); }
  Result<std::vector<std::string>> ReadNamesInParentheses();
  // Whether a name comes next that can be one without AS before it.
  bool AtAlias(bool of_table) const;

  // In operators.cc.
  Result<Node> ReadAliased();
  Result<Node> ReadExpression();
  Result<Node> ReadChain(bool conjunction);
  Result<Node> ReadNegation();
  Result<Node> ReadPredicate(Node value);
  Result<Node> ReadIn(Node value);
  Result<Node> ReadLike(Node value, const std::string& function);
  Result<Node> ReadIs(Node value);
  Result<Node> ReadValue() { return ReadOperations(0); }
  Result<Node> ReadOperations(int weakest);
  Result<Node> ReadOperand();
  Result<SortItem> ReadSortItem();

  // In primary.cc.
  Result<Node> ReadPrimary();
  Result<Node> ReadParenthesized();
  Result<Node> ReadCase(const Lexer& at);
  Result<Node> ReadNamed();
  Result<Node> ReadStar(const Lexer& at, std::vector<std::string> names);
  Result<Node> ReadBracketed();
  Result<Node> ReadCastTo(const Lexer& at, Node value, Node::Is is);
  // Null if no query stands in the parentheses that come next.
  Result<Syntax> ReadQueryInParentheses();

  // In calls.cc.
  Result<Node> ReadCall(const Lexer& at, std::string function);
  Result<void> ReadSpecialArguments(std::string& function, std::vector<Node>& args);
  Result<void> ReadTrimArguments(std::string& function, std::vector<Node>& args);
  Result<Node> ReadArgument();
  // Of a struct: a value that may have a name.
  Result<Node> ReadField();
  Result<void> ReadCallClauses(CallClauses& clauses);
  Result<Window> ReadWindow();
  Result<FrameBound> ReadFrameBound();

  Lexer& lexer_;
  int depth_ = 0;
};

// Fails if it would be too high.
Result<Node> MakeNode(const Lexer& at, Node::Is is, std::string text, std::vector<Node> args);
// The operands are moved, which a list in braces would not do.
template <typename... Operands>
Result<Node> MakeCall(const Lexer& at, std::string function, Operands... operands) {
  std::vector<Node> args;
  (args.push_back(std::move(operands)), ...);
  return MakeNode(at, Node::Is::kCall, std::move(function), std::move(args));
}

// In literals.cc.
Node TextLiteral(const Lexer& at, std::string text);
// None if no literal comes next.
Result<std::optional<Node>> ReadLiteral(Lexer& lexer);
// With or without a minus. A word that only begins like a number is a name.
bool AtNumber(Lexer lexer);
Result<SqlType> ReadCastType(Lexer& lexer);

bool AtAny(const Lexer& lexer, std::span<const std::string_view> phrases);

}  // namespace skep::query
