#include <cstdint>
#include <string>

#include <fmt/format.h>

#include "skep/query/functions/aggregates/parts.h"

namespace skep::query {
namespace {

Result<void> CheckWindow(const Call& call, bool takes_frame = false) {
  const Aggregation& extras = call.aggregation;
  if (!extras.has_order) return Refuse("its window needs an ORDER BY");
  if (extras.distinct || !extras.filter.empty()) return Refuse("it takes no DISTINCT or FILTER");
  if (extras.has_frame && !takes_frame &&
      !extras.over.contains("ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"))
    return Refuse("its window can have no ROWS or RANGE");
  return {};
}

Result<std::int64_t> PositiveConstant(Call& call, std::size_t i) {
  SKEP_TRY(call.Take(i, Kind::kInt));
  SKEP_ASSIGN(const auto value, call.ConstantInteger(i));
  if (value.value_or(0) < 1) return Refuse(fmt::format("argument {} must be positive", i + 1));
  return *value;
}

Expr Numbered(const Call& call, std::string_view arguments) {
  Expr number = call.Aggregate(Kind::kInt, call.name, arguments);
  number.sql = fmt::format("CAST({} AS INTEGER)", number.sql);
  return number;
}

// Arguments, which Hive allows, mean nothing.
Result<Expr> Rank(Call& call) {
  SKEP_TRY(CheckWindow(call));
  return Numbered(call, "");
}

Result<Expr> RelativeRank(Call& call) {
  SKEP_TRY(CheckWindow(call));
  return call.Aggregate(Kind::kDouble, call.name, "");
}

Result<Expr> Tile(Call& call) {
  SKEP_TRY(CheckWindow(call));
  call.Default(0, Expr::Integer(1));
  if (call.type(0).kind != Kind::kInt) return call.WrongType(0, "int");
  SKEP_ASSIGN(const std::int64_t tiles, PositiveConstant(call, 0));
  return Numbered(call, std::to_string(tiles));
}

Result<Expr> LagOrLead(Call& call) {
  SKEP_TRY(CheckWindow(call));
  if (call.aggregation.has_frame) return Refuse("its window can have no ROWS or RANGE");
  SKEP_ASSIGN(const bool ignores_nulls, TakeIgnoreNulls(call, 3));
  call.Default(1, Expr::Integer(1));
  call.Default(2, Expr::Null());
  SKEP_TRY(call.Take({call.type(0), Kind::kInt, call.type(0)}));
  SKEP_ASSIGN(const auto offset, call.ConstantInteger(1));
  if (!offset) return Refuse("argument 2 must not be NULL");
  return call.Aggregate(
      call.type(0), call.name,
      fmt::format("{{0}}, {}, {{2}}{}", *offset, ignores_nulls ? " IGNORE NULLS" : ""));
}

Result<Expr> NthValue(Call& call) {
  SKEP_TRY(CheckWindow(call, /*takes_frame=*/true));
  SKEP_ASSIGN(const bool ignores_nulls, TakeIgnoreNulls(call, 2));
  SKEP_ASSIGN(const std::int64_t n, PositiveConstant(call, 1));
  return call.Aggregate(call.type(0), call.name,
                        fmt::format("{{0}}, {}{}", n, ignores_nulls ? " IGNORE NULLS" : ""));
}

}  // namespace

std::vector<Function> WindowFunctions() {
  return {
      {"row_number", 0, 0, Rank, Role::kWindow},
      {"rank|dense_rank", 0, kAnyNumber, Rank, Role::kWindow},
      {"percent_rank|cume_dist", 0, 0, RelativeRank, Role::kWindow},
      {"ntile", 0, 1, Tile, Role::kWindow},
      {"lag|lead", 1, 4, LagOrLead, Role::kWindow},
      {"nth_value", 2, 3, NthValue, Role::kWindow},
  };
}

}  // namespace skep::query
