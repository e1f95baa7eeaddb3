// DuckDB's variance fails on NaN and on infinities. A value's covariance with itself does not.

#include <cmath>
#include <cstddef>
#include <string>

#include "skep/query/functions/aggregates/parts.h"
#include "skep/query/functions/numbers/operands.h"

namespace skep::query {
namespace {

constexpr std::string_view kBothAreSet = "{0} IS NOT NULL AND {1} IS NOT NULL";

Result<Expr> Variance(Call& call) {
  SKEP_TRY(call.Take({Kind::kDouble}));
  const Expr variance = call.Aggregate(
      Kind::kDouble, call.name.ends_with("_pop") ? "covar_pop" : "covar_samp", "{0}, {0}");
  return call.name.starts_with("std") ? call.Apply("sqrt", {variance}) : variance;
}

Result<Expr> Covariance(Call& call) {
  SKEP_TRY(call.Take({Kind::kDouble}));
  return call.Aggregate(Kind::kDouble, call.name);
}

// Of the rows that have both y and x. The last three are sums of products of deviations.
struct Pairs {
  double count;
  double mean_y;
  double mean_x;
  double yy;
  double xx;
  double xy;
};

template <void (*kFinish)(const Pairs&, Slot)>
Result<Expr> OfPairs(Call& call) {
  if (call.aggregation.distinct) return Refuse("it is not translated with DISTINCT");
  SKEP_TRY(call.Take({Kind::kDouble}));
  std::vector parts = {call.Aggregate(Kind::kBigInt, "count", "1", kBothAreSet),
                       call.Aggregate(Kind::kDouble, "avg", "{0}", kBothAreSet),
                       call.Aggregate(Kind::kDouble, "avg", "{1}", kBothAreSet)};
  for (const char* const arguments : {"{0}, {0}", "{1}, {1}", "{0}, {1}"})
    parts.push_back(call.Aggregate(Kind::kDouble, "covar_pop", arguments, kBothAreSet));
  return Finish(call, parts, Kind::kDouble, [](Row in, Slot out) {
    const auto n = static_cast<double>(in[0].Integer());
    kFinish({n, in[1].Real(), in[2].Real(), n * in[3].Real(), n * in[4].Real(), n * in[5].Real()},
            out);
  });
}

void Correlation(const Pairs& pairs, Slot out) {
  if (pairs.count == 1) return out.SetNull();
  const double spread = std::sqrt(pairs.xx * pairs.yy);
  if (spread == 0) return out.Invalid([] { return "division by zero: one side never varies"; });
  out.SetReal(pairs.xy / spread);
}

void Slope(const Pairs& pairs, Slot out) {
  pairs.xx == 0 ? out.SetNull() : out.SetReal(pairs.xy / pairs.xx);
}

void Intercept(const Pairs& pairs, Slot out) {
  pairs.xx == 0 ? out.SetNull() : out.SetReal(pairs.mean_y - pairs.xy / pairs.xx * pairs.mean_x);
}

void Determination(const Pairs& pairs, Slot out) {
  if (pairs.xx == 0) return out.SetNull();
  out.SetReal(pairs.yy == 0 ? 1 : pairs.xy * pairs.xy / (pairs.xx * pairs.yy));
}

template <double Pairs::* kSum>
void SumOfProducts(const Pairs& pairs, Slot out) {
  out.SetReal(pairs.*kSum);
}

Result<Expr> CountOrMeanOfPairs(Call& call) {
  if (call.aggregation.distinct) return Refuse("it is not translated with DISTINCT");
  SKEP_TRY(TakeNumber(call, 0));
  SKEP_TRY(TakeNumber(call, 1));
  if (call.name == "regr_count") return call.Apply("count", call.args);
  if (call.name == "regr_avgx") std::swap(call.args[0], call.args[1]);
  return call.Apply("avg", {call.Sql(call.type(0), "CASE WHEN {1} IS NOT NULL THEN {0} END")});
}

// DuckDB's own sum up powers of the values, which loses the digits that matter.
Result<Expr> SkewnessOrKurtosis(Call& call) {
  if (!call.aggregation.over.empty()) return Refuse("it is not translated with OVER");
  SKEP_TRY(call.Take({Kind::kDouble}));
  const Expr values =
      call.Aggregate(SqlType::Array(Kind::kDouble), "list", "{0}", "{0} IS NOT NULL");
  return Finish(
      call, {values}, Kind::kDouble, [is_skew = call.name == "skewness"](Row in, Slot out) {
        const Cell list = in[0];
        // A running mean of equal values is exactly that value.
        double mean = 0;
        for (std::size_t i = 0; i < list.size(); ++i)
          mean += (list.element(i).Real() - mean) / static_cast<double>(i + 1);
        double squares = 0;
        double higher = 0;
        for (std::size_t i = 0; i < list.size(); ++i) {
          const double deviation = list.element(i).Real() - mean;
          squares += deviation * deviation;
          higher += std::pow(deviation, is_skew ? 3 : 4);
        }
        if (squares == 0) return out.SetNull();
        const auto n = static_cast<double>(list.size());
        out.SetReal(is_skew ? std::sqrt(n) * higher / std::sqrt(squares * squares * squares)
                            : n * higher / (squares * squares) - 3);
      });
}

}  // namespace

std::vector<Function> StatisticFunctions() {
  return {
      {"variance|var_samp|var_pop|std|stddev|stddev_samp|stddev_pop", 1, 1, Variance},
      {"covar_pop|covar_samp", 2, 2, Covariance},
      {"corr", 2, 2, OfPairs<Correlation>},
      {"regr_slope", 2, 2, OfPairs<Slope>},
      {"regr_intercept", 2, 2, OfPairs<Intercept>},
      {"regr_r2", 2, 2, OfPairs<Determination>},
      {"regr_sxx", 2, 2, OfPairs<SumOfProducts<&Pairs::xx>>},
      {"regr_syy", 2, 2, OfPairs<SumOfProducts<&Pairs::yy>>},
      {"regr_sxy", 2, 2, OfPairs<SumOfProducts<&Pairs::xy>>},
      {"regr_count|regr_avgx|regr_avgy", 2, 2, CountOrMeanOfPairs},
      {"skewness|kurtosis", 1, 1, SkewnessOrKurtosis},
  };
}

}  // namespace skep::query
