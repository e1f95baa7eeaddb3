#include "skep/query/syntax/parser.h"

#include <array>

#include "skep/base/text.h"
#include "skep/query/syntax/grammar.h"

namespace skep::query {
namespace {

Syntax Share(QueryNode query) { return std::make_shared<const QueryNode>(std::move(query)); }

Result<void> RefuseTransform(Lexer lexer) {
  const Lexer at = lexer;
  if (!lexer.Accept("TRANSFORM (")) return {};
  // The function of that name has a lambda.
  const std::string_view statement = lexer.rest().substr(0, lexer.rest().find(';'));
  const std::string text = ToLower(statement);
  if (text.find("->") < text.find("using")) return {};
  return at.Reject("TRANSFORM is not supported: a query cannot run a program",
                   std::string(kRunInSpark));
}

}  // namespace

bool AtQuery(Lexer lexer) {
  constexpr auto kStarts =
      std::to_array<std::string_view>({"SELECT", "WITH", "VALUES", "FROM", "TABLE"});
  while (lexer.rest().starts_with('(')) lexer.Advance(1);
  if (!AtAny(lexer, kStarts)) return false;
  // A column may have such a name.
  lexer.Advance(lexer.PeekWord().size());
  return !lexer.At(",") && !lexer.At(")");
}

Result<Prelude> ParsePrelude(Lexer& lexer) { return Grammar(lexer).ReadPrelude(); }

Result<Syntax> ParseQuery(Lexer& lexer, const Prelude& prelude) {
  return Grammar(lexer).ReadQuery(prelude);
}

Result<Prelude> Grammar::ReadPrelude() {
  QueryNode node{.at = lexer_};
  if (lexer_.Accept("WITH")) {
    if (lexer_.At("RECURSIVE") && !lexer_.At("RECURSIVE AS"))
      return lexer_.Reject("WITH RECURSIVE is not supported", std::string(kRunInSpark));
    SKEP_ASSIGN(node.with, ReadList(&Grammar::ReadNamedQuery));
  }
  const bool has_from = lexer_.Accept("FROM");
  if (has_from) {
    SKEP_ASSIGN(std::get<Select>(node.body).from, ReadFrom());
  }
  if (!has_from && node.with.empty()) return Prelude();
  return Prelude{.syntax = Share(std::move(node)), .has_from = has_from};
}

Result<NamedQuery> Grammar::ReadNamedQuery() {
  NamedQuery named{.at = lexer_};
  SKEP_ASSIGN(named.alias.name, ReadName());
  if (lexer_.At("(") && !AtQuery(lexer_)) {
    SKEP_ASSIGN(named.alias.columns, ReadNamesInParentheses());
  }
  lexer_.Accept("AS");
  SKEP_TRY(lexer_.Expect("("));
  SKEP_ASSIGN(named.query, ReadQuery());
  SKEP_TRY(lexer_.Expect(")"));
  return named;
}

Result<Syntax> Grammar::ReadQuery(const Prelude& prelude) {
  const Level level(*this);
  SKEP_TRY(level.Check(lexer_));
  QueryNode query{.at = lexer_};
  if (prelude.has_from) {
    SKEP_ASSIGN(query.body, ReadSelect(std::get<Select>(prelude.syntax->body).from));
  } else {
    SKEP_ASSIGN(const Prelude own, ReadPrelude());
    if (!own.syntax) {
      SKEP_ASSIGN(query, ReadSetOperations(/*intersections=*/false));
    } else {
      SKEP_ASSIGN(query.body, ReadQuery(own));
    }
  }
  SKEP_TRY(ReadOrderAndLimit(query));
  if (prelude.syntax) query.with = prelude.syntax->with;
  return Share(std::move(query));
}

Result<QueryNode> Grammar::ReadSetOperations(bool intersections) {
  const Lexer at = lexer_;
  SetOperations operations;
  std::string operation;
  while (true) {
    SKEP_ASSIGN(QueryNode operand, intersections ? ReadSimpleQuery() : ReadSetOperations(true));
    std::string next;
    if (intersections) {
      if (lexer_.Accept("INTERSECT")) next = "INTERSECT";
    } else if (lexer_.Accept("UNION")) {
      next = "UNION";
    } else if (lexer_.Accept("EXCEPT") || lexer_.Accept("MINUS")) {
      next = "EXCEPT";
    }
    if (next.empty() && operations.steps.empty()) return operand;
    operations.steps.push_back({.operation = operation, .query = Share(std::move(operand))});
    if (next.empty()) return QueryNode{.at = at, .body = std::move(operations)};
    operation = next + (!lexer_.Accept("DISTINCT") && lexer_.Accept("ALL") ? " ALL" : "");
  }
}

Result<QueryNode> Grammar::ReadSimpleQuery() {
  QueryNode query{.at = lexer_};
  if (lexer_.Accept("(")) {
    SKEP_ASSIGN(query.body, ReadQuery());
    SKEP_TRY(lexer_.Expect(")"));
  } else if (lexer_.Accept("VALUES")) {
    SKEP_ASSIGN(query.body, ReadValues());
  } else if (lexer_.Accept("TABLE")) {
    FromItem table{.at = lexer_};
    SKEP_ASSIGN(table.source, ReadTableName());
    query.body = Select{.items = {{.at = query.at, .is = Node::Is::kStar}}, .from = {table}};
  } else {
    SKEP_ASSIGN(query.body, ReadSelect({}));
  }
  return query;
}

Result<Select> Grammar::ReadSelect(From from) {
  Select select{.from = std::move(from)};
  if (!select.from.empty() && !lexer_.At("SELECT")) {
    select.items.push_back({.at = lexer_, .is = Node::Is::kStar});
  } else {
    SKEP_TRY(lexer_.Expect("SELECT"));
    SKEP_TRY(RefuseTransform(lexer_));
    select.distinct = lexer_.Accept("DISTINCT");
    if (!select.distinct && !lexer_.At("ALL ,") && !lexer_.At("ALL FROM")) lexer_.Accept("ALL");
    SKEP_ASSIGN(select.items, ReadList(&Grammar::ReadAliased));
  }
  if (select.from.empty() && lexer_.Accept("FROM")) {
    SKEP_ASSIGN(select.from, ReadFrom());
  }
  SKEP_TRY(ReadLateralViews(select.from));
  SKEP_TRY(ReadSelectClauses(select));
  return select;
}

Result<void> Grammar::ReadSelectClauses(Select& select) {
  if (lexer_.Accept("WHERE")) {
    SKEP_ASSIGN(select.where, ReadExpression());
  }
  if (lexer_.Accept("GROUP BY")) {
    SKEP_ASSIGN(select.group_by, ReadGroupBy());
  }
  if (lexer_.Accept("HAVING")) {
    SKEP_ASSIGN(select.having, ReadExpression());
  }
  for (bool more = lexer_.Accept("WINDOW"); more; more = lexer_.Accept(",")) {
    SKEP_ASSIGN(std::string name, ReadName());
    SKEP_TRY(lexer_.Expect("AS"));
    SKEP_ASSIGN(Window window, ReadWindow());
    select.windows.emplace_back(std::move(name), std::move(window));
  }
  if (lexer_.Accept("QUALIFY")) {
    SKEP_ASSIGN(select.qualify, ReadExpression());
  }
  return {};
}

Result<Values> Grammar::ReadValues() {
  Values values;
  SKEP_ASSIGN(values.rows, ReadList(&Grammar::ReadRow));
  SKEP_ASSIGN(values.alias, ReadAlias());
  return values;
}

// "(a, b)", or one value.
Result<std::vector<Node>> Grammar::ReadRow() {
  SKEP_ASSIGN(Node row, ReadExpression());
  if (row.IsCall("struct")) return std::move(row.args);
  std::vector<Node> single;
  single.push_back(std::move(row));
  return single;
}

// There is one task, so DISTRIBUTE BY means nothing, and SORT BY sorts all rows.
Result<void> Grammar::ReadOrderAndLimit(QueryNode& query) {
  if (lexer_.Accept("DISTRIBUTE BY")) SKEP_TRY(ReadList(&Grammar::ReadExpression));
  if (lexer_.Accept("ORDER BY") || lexer_.Accept("SORT BY") || lexer_.Accept("CLUSTER BY")) {
    SKEP_ASSIGN(query.order, ReadList(&Grammar::ReadSortItem));
  }
  if (lexer_.Accept("LIMIT") && !lexer_.Accept("ALL")) {
    SKEP_ASSIGN(query.limit, ReadExpression());
    if (lexer_.Accept(",")) {
      query.offset = std::move(query.limit);
      SKEP_ASSIGN(query.limit, ReadExpression());
    }
  }
  if (!query.offset && lexer_.Accept("OFFSET")) {
    SKEP_ASSIGN(query.offset, ReadExpression());
  }
  return {};
}

}  // namespace skep::query
