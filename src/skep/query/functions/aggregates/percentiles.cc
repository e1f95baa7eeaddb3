// DuckDB's quantiles find the values, also in a window, where a list for each row would take
// quadratic time. Kernels then mend where its rounding is not Spark's.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/aggregates/parts.h"
#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/casts/number_text.h"
#include "skep/query/functions/numbers/operands.h"

namespace skep::query {
namespace {

// More than a fraction's rounding error, and less than one row in any group.
constexpr double kNudge = 1e-13;

struct Fractions {
  std::vector<double> values;
  bool is_array = false;
  bool descending = false;
};

// The second argument is a constant from 0 to 1, or an array of those.
Result<Fractions> TakeFractions(Call& call) {
  if (call.aggregation.distinct) return Refuse("it is not translated with DISTINCT");
  Fractions fractions{.is_array = call.type(1).kind == Kind::kArray};
  SKEP_TRY(call.Take(1, fractions.is_array ? SqlType::Array(Kind::kDouble) : Kind::kDouble));
  SKEP_ASSIGN(call.args[1], Cast(call.query, call.args[1], Kind::kString));
  SKEP_ASSIGN(const auto constant, call.ConstantText(1));
  std::string text = constant.value_or("NULL");
  if (constant && fractions.is_array) text = text.substr(1, text.size() - 2);
  for (const std::string_view piece : Split(text, ',')) {
    const double value = ParseDouble(piece).value_or(-1);
    if (!(value >= 0 && value <= 1))
      return Refuse(fmt::format("the percentage {} is not from 0 to 1", Quote(Trim(piece))));
    fractions.values.push_back(value);
  }
  return fractions;
}

// Of the first argument, at each fraction and each of `offsets` from it.
Expr Quantiles(const Call& call, std::string_view function, const Fractions& fractions,
               std::initializer_list<double> offsets = {0}) {
  std::vector<std::string> places;
  for (const double fraction : fractions.values) {
    for (const double offset : offsets) {
      // DuckDB counts from the top for a negative fraction, so there it must not be zero.
      const double place = std::clamp(fraction + offset, fractions.descending ? 1e-300 : 0, 1.0);
      places.push_back(fmt::format("CAST('{}' AS DOUBLE)", fractions.descending ? -place : place));
    }
  }
  return call.Aggregate(SqlType::Array(call.type(0)), function,
                        fmt::format("{{0}}, [{}]", Join(places, ", ")));
}

// `set` gets the results of `parts`, the fraction's index, the fraction, and the number of values.
Result<Expr> ForEachFraction(const Call& call, std::vector<Expr> parts, const Fractions& fractions,
                             const SqlType& result,
                             void (*set)(Row, std::size_t, double, double, Slot)) {
  parts.push_back(call.Aggregate(Kind::kBigInt, "count", "{0}"));
  return Finish(call, parts, fractions.is_array ? SqlType::Array(result) : result,
                [fractions, set](Row in, Slot out) {
                  const auto count = static_cast<double>(in[in.size() - 1].Integer());
                  if (!fractions.is_array) return set(in, 0, fractions.values[0], count, out);
                  out.Begin();
                  for (std::size_t i = 0; i < fractions.values.size(); ++i)
                    set(in, i, fractions.values[i], count, out.Append());
                });
}

// Spark does not interpolate between equal neighbours, where that would only add a rounding error.
Result<Expr> Interpolated(Call& call, const Fractions& fractions) {
  return ForEachFraction(
      call,
      {Quantiles(call, "quantile_cont", fractions), Quantiles(call, "quantile_disc", fractions)},
      fractions, Kind::kDouble, [](Row in, std::size_t i, double fraction, double count, Slot out) {
        const double between = in[0].element(i).Real();
        const double neighbour = in[1].element(i).Real();
        const double position = (count - 1) * fraction;
        const double share = position - std::floor(position);
        const bool is_one = share == 0 || between == neighbour * (1 - share) + neighbour * share;
        out.SetReal(is_one ? neighbour : between);
      });
}

// The value whose rank is count * fraction, rounded up. Where that product is nearly whole, DuckDB
// may round it otherwise, so it gives the values on both sides.
Result<Expr> Discrete(Call& call, const Fractions& fractions) {
  return ForEachFraction(
      call, {Quantiles(call, "quantile_disc", fractions, {-kNudge, kNudge})}, fractions,
      call.type(0), [](Row in, std::size_t i, double fraction, double count, Slot out) {
        const bool is_lower = std::ceil(count * fraction) == std::ceil(count * (fraction - kNudge));
        out.Set(in[0].element(2 * i + (is_lower ? 0 : 1)));
      });
}

Result<Expr> Percentile(Call& call) {
  const bool is_within_group = call.name.starts_with("percentile_");
  if (call.name != "percentile" && (call.aggregation.has_order || call.aggregation.has_frame))
    return Refuse("its window can have no ORDER BY and no frame");
  if (call.size() == 3) return Refuse("it is not translated with a frequency");
  SKEP_ASSIGN(const bool descending, is_within_group ? TakeGroupOrder(call) : Result<bool>(false));
  call.Default(1, Expr::String("0.5"));
  SKEP_TRY(call.Take(0, Kind::kDouble));
  SKEP_ASSIGN(Fractions fractions, TakeFractions(call));
  fractions.descending = descending;
  return call.name == "percentile_disc" ? Discrete(call, fractions) : Interpolated(call, fractions);
}

// Up to accuracy / 2 values, Spark gives the exact one. Beyond that it gives any that is near
// enough in rank, depending on how it splits the rows. skep always gives the exact one.
Result<Expr> ApproximatePercentile(Call& call) {
  if (!call.type(0).is_time() && !call.type(0).is_interval()) SKEP_TRY(TakeNumber(call, 0));
  if (call.size() == 3) {
    SKEP_TRY(TakeInteger(call, 2));
    SKEP_ASSIGN(const auto accuracy, call.ConstantInteger(2));
    if (accuracy.value_or(0) < 1 || *accuracy > INT32_MAX)
      return Refuse("the accuracy must be a positive int");
  }
  SKEP_ASSIGN(const Fractions fractions, TakeFractions(call));
  if (const SqlType type = call.type(0); type.kind == Kind::kBigInt || type.precision > 15) {
    // Spark keeps the values as DOUBLEs.
    SKEP_TRY(call.Take(0, Kind::kDouble));
    SKEP_ASSIGN(const Expr found, Discrete(call, fractions));
    return Cast(call.query, found, fractions.is_array ? SqlType::Array(type) : type);
  }
  return Discrete(call, fractions);
}

}  // namespace

std::vector<Function> PercentileFunctions() {
  return {
      {"percentile", 2, 3, Percentile},
      {"median|percentile_cont|percentile_disc", 1, 1, Percentile},
      {"percentile_approx|approx_percentile", 2, 3, ApproximatePercentile},
  };
}

}  // namespace skep::query
