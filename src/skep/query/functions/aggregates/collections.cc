#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/aggregates/parts.h"
#include "skep/query/functions/aggregates/sort_key.h"

namespace skep::query {
namespace {

// Empty if there is no value.
Expr Collected(const Call& call, std::string order) {
  Expr list = OrderedAggregate(call, SqlType::Array(call.type(0)), "list", "{0}", std::move(order),
                               "{0} IS NOT NULL");
  list.sql = fmt::format("coalesce({}, CAST([] AS {}))", list.sql, DuckType(list.type));
  return list;
}

// Spark promises no order for distinct values. Sorted, they are the same in every run.
Result<Expr> CollectSet(Call& call) {
  if (call.type(0).Has(Kind::kMap)) return call.WrongType(0, "of a type without a map");
  call.aggregation.distinct = true;
  Expr set = Collected(call, "");
  set.sql = fmt::format("list_sort({})", set.sql);
  return set;
}

Result<Expr> CollectList(Call& call) {
  if (call.aggregation.distinct) return CollectSet(call);
  return Collected(call, call.aggregation.row_order);
}

Result<std::string> OrderOfPieces(Call& call) {
  std::vector<std::string> keys;
  for (OrderKey& key : std::exchange(call.aggregation.within_group, {})) {
    if (call.aggregation.distinct && (key.value.sql != call.args[0].sql || !keys.empty()))
      return Refuse("with DISTINCT, WITHIN GROUP can order only by the text that is joined");
    SKEP_ASSIGN(key.value, SortKey(call.query, key.value));
    keys.push_back(key.Sql());
  }
  if (!keys.empty()) return Join(keys, ", ");
  return call.aggregation.distinct ? call.args[0].sql : call.aggregation.row_order;
}

Result<Expr> ListAgg(Call& call) {
  if (call.type(0).kind == Kind::kBinary) return Refuse("it is not translated for binary values");
  call.Default(1, Expr::Null());
  SKEP_ASSIGN(const auto separator, call.ConstantText(1));
  call.args[1] = Expr::String(separator.value_or(""));
  SKEP_TRY(call.Take(0, Kind::kString));
  SKEP_ASSIGN(std::string order, OrderOfPieces(call));
  return OrderedAggregate(call, Kind::kString, "string_agg", "{0}, {1}", std::move(order));
}

}  // namespace

std::vector<Function> CollectionFunctions() {
  return {
      {"collect_list|array_agg", 1, 1, CollectList},
      {"collect_set", 1, 1, CollectSet},
      {"listagg|string_agg", 1, 2, ListAgg},
  };
}

}  // namespace skep::query
