#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/translate/relation.h"

namespace skep::query {
namespace {

void AddConjuncts(const Node& node, std::vector<const Node*>& conjuncts) {
  if (!node.IsCall("and") || node.args.size() < 2 || node.clauses)
    return conjuncts.push_back(&node);
  for (const Node& side : node.args) AddConjuncts(side, conjuncts);
}

// The table of the FROM that has all those columns, if there is one.
std::optional<std::string> OnlyTable(const Facts& facts, const Relation& from) {
  std::optional<std::string> table;
  for (const std::string& used : facts.columns) {
    const auto column =
        std::ranges::find_if(from.columns, [&](const Column& c) { return c.value.sql == used; });
    if (column == from.columns.end() || table.value_or(column->table.table) != column->table.table)
      return std::nullopt;
    table = column->table.table;
  }
  return table;
}

// Spark tries the conditions on one table in their order, so `kind = 'n' AND CAST(s AS INT) > 1`
// does not fail. DuckDB keeps an order only in a CASE. The cast, which it takes for one that can
// fail, keeps it from moving the CASE below the filter of a subquery.
std::string InOrder(std::span<const Expr> conditions) {
  std::string sql = "CAST(CASE";
  for (const Expr& condition : conditions)
    sql += fmt::format(" WHEN {} IS NOT TRUE THEN 0", condition.sql);
  return sql + " ELSE 1 END AS BOOLEAN)";
}

}  // namespace

bool HasKernel(const Expr& value) {
  return !value.is_constant && value.sql.contains(kKernelPrefix);
}

std::string TranslateFilter(Translator& query, const Node& condition, const Place& place,
                            std::span<const Reach> reaches) {
  std::vector<const Node*> conjuncts;
  AddConjuncts(condition, conjuncts);
  std::vector<std::string> parts;
  std::map<std::string, std::vector<Expr>> by_table;
  for (const Node* conjunct : conjuncts) {
    Facts facts;
    auto value = conjuncts.size() == 1 ? TranslateCondition(query, *conjunct, place, facts)
                                       : TranslateValue(query, *conjunct, place, facts);
    if (value && value->type.kind != Kind::kBoolean)
      value = query.Note(conjunct->at, ApplyFunction(query, "and", {Expr::Boolean(true), *value}));
    if (!value) continue;
    const bool is_plain = !facts.is_volatile && !facts.has_subquery;
    const auto table = is_plain ? OnlyTable(facts, place.scope.relation) : std::nullopt;
    if (table) by_table[*table].push_back(*value);
    if (!table || !HasKernel(*value)) parts.push_back(value->sql);
    for (const Reach& reach : reaches) {
      const auto is_key = [&](const std::string& column) { return reach.keys.contains(column); };
      if (is_plain && std::ranges::all_of(facts.columns, is_key))
        query.demands[reach.demand].conditions.push_back({value->sql, reach.keys});
    }
  }
  for (const auto& [table, conditions] : by_table) {
    if (std::ranges::any_of(conditions, HasKernel)) parts.push_back(InOrder(conditions));
  }
  return Join(parts, " AND ");
}

}  // namespace skep::query
