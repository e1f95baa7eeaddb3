#include "skep/query/functions/aggregates/parts.h"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "skep/query/functions/casts/cell_order.h"

namespace skep::query {
namespace {

// Of two STRUCTs whose fields after the first are the keys' values.
bool Precedes(const std::vector<OrderKey>& keys, Cell a, Cell b) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Cell left = a.field(i + 1);
    const Cell right = b.field(i + 1);
    if (left.is_null() != right.is_null()) return left.is_null() == keys[i].nulls_first;
    if (const auto order = Compare(left, right); std::is_neq(order))
      return std::is_gt(order) == keys[i].descending;
  }
  return false;
}

}  // namespace

std::vector<Function> AggregateFunctions() {
  std::vector<Function> all = WindowFunctions();
  for (const auto& part : {TotalFunctions(), ChoiceFunctions(), CollectionFunctions(),
                           StatisticFunctions(), PercentileFunctions()}) {
    for (const Function& function : part) all.emplace_back(function).role = Role::kAggregate;
  }
  return all;
}

Result<Expr> Finish(const Call& call, const std::vector<Expr>& parts, SqlType result,
                    Kernel kernel) {
  return call.query.Run(parts, std::move(result), call.is_lenient, std::move(kernel));
}

Result<bool> TakeIgnoreNulls(Call& call, std::size_t i) {
  const bool is_written = std::exchange(call.aggregation.ignores_nulls, {}).value_or(false);
  if (call.size() <= i) return is_written;
  if (call.type(i).kind != Kind::kBoolean) return call.WrongType(i, "boolean");
  SKEP_ASSIGN(const auto flag, call.ConstantBoolean(i));
  call.args.pop_back();
  return is_written || flag.value_or(false);
}

Result<bool> TakeGroupOrder(Call& call) {
  const std::vector<OrderKey> keys = std::exchange(call.aggregation.within_group, {});
  if (keys.size() != 1) return Refuse("it needs WITHIN GROUP (ORDER BY ...) with one key");
  if (call.aggregation.distinct) return Refuse("it does not take DISTINCT with WITHIN GROUP");
  call.args.insert(call.args.begin(), keys[0].value);
  return keys[0].descending;
}

Result<Expr> SortedValues(const Call& call, const std::vector<OrderKey>& keys) {
  const SqlType result = SqlType::Array(call.type(0));
  if (keys.empty()) return call.Aggregate(result, "list", "{0}", "{0} IS NOT NULL");
  Call keyed = call;
  keyed.args.resize(1);
  for (const OrderKey& key : keys) {
    if (key.value.type.Has(Kind::kMap)) return Refuse(ToString(key.value.type) + " has no order");
    keyed.args.push_back(key.value);
  }
  SqlType row(Kind::kStruct);
  std::string fields;
  for (std::size_t i = 0; i < keyed.size(); ++i) {
    row.names.push_back(fmt::format("f{}", i));
    row.children.push_back(keyed.type(i));
    fields += fmt::format("{0}f{1} := {{{1}}}", i == 0 ? "" : ", ", i);
  }
  const Expr rows = keyed.Aggregate(SqlType::Array(row), "list", "struct_pack(" + fields + ")",
                                    "{0} IS NOT NULL");
  return Finish(call, {rows}, result,
                [keys, sorted = std::vector<Cell>()](Row in, Slot out) mutable {
                  sorted.clear();
                  for (std::size_t i = 0; i < in[0].size(); ++i) sorted.push_back(in[0].element(i));
                  std::ranges::sort(sorted, [&](Cell a, Cell b) { return Precedes(keys, a, b); });
                  out.Begin();
                  for (const Cell each : sorted) out.Append().Set(each.field(0));
                });
}

}  // namespace skep::query
