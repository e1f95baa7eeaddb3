// Aggregates that give one of their values.

#include <string>

#include <fmt/format.h>

#include "skep/query/functions/aggregates/parts.h"
#include "skep/query/functions/aggregates/sort_key.h"

namespace skep::query {
namespace {

Result<Expr> ExtremeBy(Call& call) {
  SKEP_ASSIGN(call.args[1], SortKey(call.query, call.args[1]));
  return call.Aggregate(call.type(0),
                        call.name.starts_with("min") ? "arg_min_null" : "arg_max_null");
}

Result<Expr> Extreme(Call& call) {
  if (!call.type(0).is_nested()) return call.Aggregate(call.type(0), call.name);
  call.args.push_back(call.args[0]);
  return ExtremeBy(call);
}

Result<Expr> FirstOrLast(Call& call) {
  SKEP_ASSIGN(const bool ignores_nulls, TakeIgnoreNulls(call, 1));
  const std::string end = call.name.starts_with("last") ? "last" : "first";
  if (!call.aggregation.over.empty())
    return call.Aggregate(call.type(0), end + "_value", ignores_nulls ? "{0} IGNORE NULLS" : "{0}");
  return OrderedAggregate(call, call.type(0), end, "{0}",
                          call.aggregation.distinct ? "" : call.aggregation.row_order,
                          ignores_nulls ? "{0} IS NOT NULL" : "");
}

// Of values that are equally frequent, DuckDB takes the first that it sees.
Result<Expr> MostFrequent(Call& call) {
  bool is_ordered = call.size() == 0;
  bool descending = false;
  if (is_ordered) {
    SKEP_ASSIGN(descending, TakeGroupOrder(call));
  } else if (call.size() == 2) {
    SKEP_ASSIGN(const auto flag, call.ConstantBoolean(1));
    is_ordered = flag.value_or(false);
  }
  std::string order;
  if (is_ordered) {
    SKEP_ASSIGN(const Expr key, SortKey(call.query, call.args[0]));
    order = OrderKey{key, descending}.Sql();
  }
  if (call.aggregation.distinct) return Refuse("it is not translated with DISTINCT");
  if (!call.type(0).is_floating())
    return OrderedAggregate(call, call.type(0), "mode", "{0}", order);
  // Only in a list does DuckDB count NaNs as equal here.
  Expr mode = OrderedAggregate(call, call.type(0), "mode", "[{0}]", order, "{0} IS NOT NULL");
  mode.sql = fmt::format("list_extract({}, 1)", mode.sql);
  return mode;
}

}  // namespace

std::vector<Function> ChoiceFunctions() {
  return {
      {"min|max", 1, 1, Extreme},
      {"min_by|max_by", 2, 2, ExtremeBy},
      {"first|first_value|any_value|last|last_value", 1, 2, FirstOrLast},
      {"mode", 0, 2, MostFrequent},
  };
}

}  // namespace skep::query
