// Aggregates that give one of their values.

#include <string>

#include "skep/query/functions/aggregates/parts.h"
#include "skep/query/functions/aggregates/sort_key.h"
#include "skep/query/functions/casts/cell_order.h"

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
  const std::string_view only_where = ignores_nulls ? "{0} IS NOT NULL" : "";
  if (call.aggregation.row_order.empty())
    return call.Aggregate(call.type(0), end, "{0}", only_where);
  call.args.push_back({.sql = call.aggregation.row_order, .type = Kind::kBigInt});
  return call.Aggregate(call.type(0), end == "last" ? "arg_max_null" : "arg_min_null", "{*}",
                        only_where);
}

// The first of the longest runs of equal elements.
void LongestRun(Row in, Slot out) {
  const Cell list = in[0];
  std::size_t best = 0;
  std::size_t best_length = 0;
  for (std::size_t start = 0, i = 0; i < list.size(); ++i) {
    if (!CellEqual()(list.element(start), list.element(i))) start = i;
    if (i - start + 1 <= best_length) continue;
    best = start;
    best_length = i - start + 1;
  }
  out.Set(list.element(best));
}

Result<Expr> MostFrequent(Call& call) {
  if (call.aggregation.distinct) return Refuse("it is not translated with DISTINCT");
  bool is_ordered = call.size() == 0;
  bool descending = false;
  if (is_ordered) {
    SKEP_ASSIGN(descending, TakeGroupOrder(call));
  } else if (call.size() == 2) {
    SKEP_ASSIGN(const auto flag, call.ConstantBoolean(1));
    is_ordered = flag.value_or(false);
  }
  // DuckDB's own does not count NaNs as equal.
  if (!is_ordered && !call.type(0).is_floating())
    return call.Aggregate(call.type(0), "mode", "{0}");
  SKEP_ASSIGN(const Expr values, SortedValues(call, {{call.args[0], descending}}));
  return Finish(call, {values}, call.type(0), LongestRun);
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
