#include <algorithm>
#include <cstdint>
#include <string>

#include <fmt/format.h>

#include "skep/query/functions/aggregates/parts.h"
#include "skep/query/functions/casts/number_text.h"
#include "skep/query/functions/numbers/exact.h"
#include "skep/query/functions/numbers/operands.h"

namespace skep::query {
namespace {

// Spark averages a DECIMAL by way of a DOUBLE if the result has no more digits than this.
constexpr int kMostDigitsByDouble = 15;

Result<Expr> CountOf(Call& call) {
  if (call.size() == 1) return call.Aggregate(Kind::kBigInt, "count");
  std::string all_are_set = "{0} IS NOT NULL";
  for (std::size_t i = 1; i < call.size(); ++i)
    all_are_set += fmt::format(" AND {{{}}} IS NOT NULL", i);
  return call.Aggregate(Kind::kBigInt, "count", "row({*})", all_are_set);
}

Result<Expr> CountIf(Call& call) {
  SKEP_TRY(call.Take({Kind::kBoolean}));
  return call.Aggregate(Kind::kBigInt, "count", "CASE WHEN {0} THEN true END");
}

// Of integers, intervals or decimals. It may have one digit more than its type says.
Expr WideSum(const Call& call) {
  Expr sum = call.Aggregate(SqlType::Decimal(kMostDigits, call.type(0).scale), "sum");
  sum.sql = fmt::format("CAST({} AS {})", sum.sql, DuckType(sum.type));
  return sum;
}

Result<void> TakeSummand(Call& call) {
  call.is_lenient |= call.name.starts_with("try_");
  return call.type(0).is_interval() ? Result<void>() : TakeNumber(call, 0);
}

Result<Expr> SumOf(Call& call) {
  SKEP_TRY(TakeSummand(call));
  SqlType result = call.type(0);
  if (result.is_floating()) return call.Aggregate(Kind::kDouble, "sum", "CAST({0} AS DOUBLE)");
  if (result.is_integral()) result = Kind::kBigInt;
  if (result.kind == Kind::kDecimal)
    result.precision = std::min(result.precision + 10, kMostDigits);
  if (result.is_interval()) call.is_lenient = call.name == "try_sum";
  const bool wraps = result.is_integral() && !call.query.ansi && call.name == "sum";
  return Finish(call, {WideSum(call)}, result, [wraps](Row in, Slot out) {
    const Int128 sum = in[0].Unscaled();
    wraps ? out.SetInteger(static_cast<std::int64_t>(sum)) : SetExact(out, sum);
  });
}

void DecimalAverage(Row in, Slot out) {
  const SqlType& type = out.type();
  const Exact sum = Exact::Of(in[0]);
  if (type.precision > kMostDigitsByDouble)
    return SetExact(out, ExactQuotient(sum, Exact::Of(in[1]), type.scale));
  const double average = static_cast<double>(sum.unscaled) / static_cast<double>(in[1].Integer()) /
                         static_cast<double>(PowerOfTen(sum.scale));
  SetExact(out, ParseDecimal(DoubleText(average), type.precision, type.scale));
}

Result<Expr> AverageOf(Call& call) {
  SKEP_TRY(TakeSummand(call));
  const SqlType& type = call.type(0);
  if (type.is_interval()) return Refuse("it is not translated for intervals");
  if (type.kind != Kind::kDecimal) {
    // Two BIGINTs that differ can be one DOUBLE.
    const bool stays = call.aggregation.distinct && type.kind == Kind::kBigInt;
    return call.Aggregate(Kind::kDouble, "avg", stays ? "{0}" : "CAST({0} AS DOUBLE)");
  }
  const SqlType result = SqlType::Decimal(std::min(type.precision + 4, kMostDigits),
                                          std::min(type.scale + 4, kMostDigits));
  return Finish(call, {WideSum(call), call.Aggregate(Kind::kBigInt, "count")}, result,
                DecimalAverage);
}

Result<Expr> AllOrAny(Call& call) {
  SKEP_TRY(call.Take({Kind::kBoolean}));
  const bool is_all = call.name == "bool_and" || call.name == "every";
  return call.Aggregate(Kind::kBoolean, is_all ? "bool_and" : "bool_or");
}

Result<Expr> BitsOfAll(Call& call) {
  SKEP_TRY(TakeInteger(call, 0));
  return call.Aggregate(call.type(0), call.name);
}

Result<Expr> GroupingBits(Call& call) {
  const Aggregation& extras = call.aggregation;
  if (extras.distinct || !extras.filter.empty() || !extras.over.empty())
    return Refuse("it takes no DISTINCT, FILTER or OVER");
  Expr bits = call.Sql(call.name == "grouping" ? Kind::kTinyInt : Kind::kBigInt,
                       "CAST(grouping({*}) AS {type})");
  bits.is_constant = false;
  return bits;
}

}  // namespace

std::vector<Function> TotalFunctions() {
  return {
      {"count", 1, kAnyNumber, CountOf},
      {"count_if", 1, 1, CountIf},
      {"sum|try_sum", 1, 1, SumOf},
      {"avg|mean|try_avg", 1, 1, AverageOf},
      {"bool_and|every|bool_or|any|some", 1, 1, AllOrAny},
      {"bit_and|bit_or|bit_xor", 1, 1, BitsOfAll},
      {"grouping", 1, 1, GroupingBits},
      {"grouping_id", 1, kAnyNumber, GroupingBits},
  };
}

}  // namespace skep::query
