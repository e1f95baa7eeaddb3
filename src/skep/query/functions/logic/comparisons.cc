#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/casts/cell_order.h"
#include "skep/query/functions/casts/number_text.h"
#include "skep/query/functions/logic/parts.h"

// DuckDB's operators agree with Spark's on NaN, on -0.0, and on the equality of NULLs inside arrays
// and structs. Only in ordering those does it put NULL last.
namespace skep::query {
namespace {

Result<void> TakeForEquality(Call& call) {
  // Outside ANSI mode, true equals 1.
  for (std::size_t i = 0; i < 2 && !call.query.ansi; ++i) {
    if (call.type(i).kind != Kind::kBoolean || !call.type(1 - i).is_numeric()) continue;
    SKEP_ASSIGN(call.args[i], Cast(call.query, call.args[i], call.type(1 - i)));
  }
  return MakeComparable(call.query, call.args[0], call.args[1]);
}

Result<Expr> TranslateEquality(Call& call) {
  SKEP_TRY(TakeForEquality(call));
  if (call.name == "<=>" || call.name == "equal_null")
    return call.Sql(Kind::kBoolean, "{0} IS NOT DISTINCT FROM {1}");
  return call.Sql(Kind::kBoolean, call.name.starts_with('=') ? "{0} = {1}" : "{0} <> {1}");
}

// Spark orders an integer and a DECIMAL literal by rounding the literal. If that is beyond every
// BIGINT, this gives the answer, which then holds even for NULL.
std::optional<bool> RoundDecimalLiteral(Call& call, std::size_t i) {
  const Expr& literal = call.args[i];
  const SqlType& type = literal.type;
  if (type.kind != Kind::kDecimal || !literal.literal || !call.type(1 - i).is_integral())
    return std::nullopt;
  const Int128 value = ParseDecimal(*literal.literal, type.precision, type.scale).value_or(0);
  const Int128 unit = PowerOfTen(type.scale);
  const Int128 floor = (value / unit) - (value % unit < 0 ? 1 : 0);
  const Int128 ceiling = floor + (value % unit != 0 ? 1 : 0);
  const bool is_upper_bound = call.name.starts_with('<') == (i == 1);
  if (ceiling > INT64_MAX || floor < INT64_MIN) return is_upper_bound == (value > 0);
  const Int128 rounded = is_upper_bound == call.name.ends_with('=') ? floor : ceiling;
  call.args[i] = Expr::Integer(static_cast<std::int64_t>(rounded), Kind::kBigInt);
  return std::nullopt;
}

void OrderNestedValues(Row in, Slot out) {
  const auto order = Compare(in[0], in[1]);
  out.SetInteger(std::is_eq(order) ? 0 : std::is_lt(order) ? -1 : 1);
}

Result<Expr> TranslateOrdering(Call& call) {
  for (std::size_t i = 0; i < 2; ++i) {
    if (const auto answer = RoundDecimalLiteral(call, i)) return Expr::Boolean(*answer);
  }
  SKEP_TRY(MakeComparable(call.query, call.args[0], call.args[1]));
  if (call.type(0).is_nested()) {
    SKEP_ASSIGN(call.args[0], call.Run(Kind::kInt, OrderNestedValues, {.identity = "order"}));
    call.args[1] = Expr::Integer(0);
  }
  return call.Sql(Kind::kBoolean, "{0} " + call.name + " {1}");
}

// BETWEEN and nullif see their first argument only as a value: no CHAR, and no literal.
void HideFirstArgument(Call& call) {
  call.args[0].literal.reset();
  for (Expr& arg : call.args) arg.declared.reset();
}

Result<Expr> TranslateBetween(Call& call) {
  HideFirstArgument(call);
  Call low(call.query, ">=", {call.args[0], call.args[1]});
  Call high(call.query, "<=", {call.args[0], call.args[2]});
  SKEP_ASSIGN(const Expr above, TranslateOrdering(low));
  SKEP_ASSIGN(const Expr below, TranslateOrdering(high));
  if (above.literal || below.literal || low.args[0].sql != high.args[0].sql ||
      call.type(0).is_nested())
    return call.Apply("and", {above, below});
  // This evaluates rand() once.
  low.args.push_back(high.args[1]);
  return low.Sql(Kind::kBoolean, "{0} BETWEEN {1} AND {2}");
}

Result<Expr> TranslateIn(Call& call) {
  SKEP_TRY(MakeListComparable(call.query, call.args));
  std::string pattern = "{0} IN ({1}";
  for (std::size_t i = 2; i < call.size(); ++i) pattern += fmt::format(", {{{}}}", i);
  return call.Sql(Kind::kBoolean, pattern + ")");
}

Result<Expr> TranslateNullIf(Call& call) {
  call.Default(1, Expr::Integer(0));
  HideFirstArgument(call);
  const Expr value = call.args[0];
  SKEP_TRY(TakeForEquality(call));
  // Where it can, it evaluates the value once.
  if (call.args[0].sql != value.sql) call.args.push_back(value);
  const auto kernel = [](Row in, Slot out) {
    if (!in[0].is_null() && CellEqual()(in[0], in[1])) return out.SetNull();
    out.Set(in[in.size() == 2 ? 0 : 2]);
  };
  return call.Run(value.type, kernel, {.takes_nulls = true, .identity = "nullif"});
}

Result<Expr> TranslateExtreme(Call& call) {
  SKEP_ASSIGN(const SqlType type, Unify(call.query, call.args, /*allows_text=*/false));
  if (type.Has(Kind::kMap)) return call.WrongType(0, "of a type that has an order");
  const auto kernel = [is_least = call.name == "least"](Row in, Slot out) {
    Cell best = in[0];
    for (std::size_t i = 1; i < in.size(); ++i) {
      if (in[i].is_null()) continue;
      if (best.is_null() || std::is_lt(is_least ? Compare(in[i], best) : Compare(best, in[i])))
        best = in[i];
    }
    out.Set(best);
  };
  return call.Run(type, kernel, {.takes_nulls = true, .identity = call.name});
}

}  // namespace

std::vector<Function> ComparisonFunctions() {
  return {
      {"=|==|!=|<>|<=>|equal_null", 2, 2, TranslateEquality},
      {"<|<=|>|>=", 2, 2, TranslateOrdering},
      {"between", 3, 3, TranslateBetween},
      {"in", 2, kAnyNumber, TranslateIn},
      {"nullif", 2, 2, TranslateNullIf},
      {"nullifzero", 1, 1, TranslateNullIf},
      {"greatest|least", 2, kAnyNumber, TranslateExtreme},
  };
}

}  // namespace skep::query
