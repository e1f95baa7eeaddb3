#include "skep/query/functions/aggregates/parts.h"

#include <utility>

#include <fmt/format.h>

namespace skep::query {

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

Expr OrderedAggregate(const Call& call, SqlType result, std::string_view function,
                      std::string_view arguments, std::string order, std::string_view only_where) {
  if (order.empty()) return call.Aggregate(std::move(result), function, arguments, only_where);
  // As an argument, since a user's text must not become part of a pattern.
  Call ordered = call;
  ordered.args.push_back({.sql = std::move(order)});
  return ordered.Aggregate(std::move(result), function,
                           fmt::format("{} ORDER BY {{{}}}", arguments, call.size()), only_where);
}

}  // namespace skep::query
