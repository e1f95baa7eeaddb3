// Spark takes powers, logarithms and angles from Java's libraries, and skep from C's. Neither
// rounds each result correctly, so the last binary digit can differ.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "skep/query/functions/numbers/parts.h"

namespace skep::query {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
// From here on a square overflows.
constexpr double kRootOfGreatest = 0x1.fffffffffffffp511;

// These three follow Spark's formulas, which lose more digits near zero than C's functions do.
double Asinh(double x) {
  if (std::abs(x) < kRootOfGreatest) return std::log(x + std::sqrt(x * x + 1));
  return std::copysign(std::numbers::ln2 + std::log(std::abs(x)), x);
}

double Acosh(double x) {
  if (x >= kRootOfGreatest) return std::numbers::ln2 + std::log(x);
  return x < 1 ? kNaN : std::log(x + std::sqrt(x * x - 1));
}

double Atanh(double x) { return 0.5 * (std::log1p(x) - std::log1p(-x)); }

struct RealFunction {
  std::string_view name;
  double (*compute)(double);
  double null_up_to = kNaN;
};

constexpr auto kRealFunctions = std::to_array<RealFunction>({
    {"sqrt", [](double x) { return std::sqrt(x); }},
    // With doubles, C misses the roots of some cubes.
    {"cbrt", [](double x) { return static_cast<double>(std::cbrt(static_cast<long double>(x))); }},
    {"exp", [](double x) { return std::exp(x); }},
    {"expm1", [](double x) { return std::expm1(x); }},
    {"ln", [](double x) { return std::log(x); }, 0},
    {"log2", [](double x) { return std::log(x) / std::numbers::ln2; }, 0},
    {"log10", [](double x) { return std::log10(x); }, 0},
    {"log1p", [](double x) { return std::log1p(x); }, -1},
    {"sin", [](double x) { return std::sin(x); }},
    {"cos", [](double x) { return std::cos(x); }},
    {"tan", [](double x) { return std::tan(x); }},
    {"cot", [](double x) { return 1 / std::tan(x); }},
    {"sec", [](double x) { return 1 / std::cos(x); }},
    {"csc", [](double x) { return 1 / std::sin(x); }},
    {"asin", [](double x) { return std::asin(x); }},
    {"acos", [](double x) { return std::acos(x); }},
    {"atan", [](double x) { return std::atan(x); }},
    {"sinh", [](double x) { return std::sinh(x); }},
    {"cosh", [](double x) { return std::cosh(x); }},
    {"tanh", [](double x) { return std::tanh(x); }},
    {"asinh", Asinh},
    {"acosh", Acosh},
    {"atanh", Atanh},
    {"degrees", [](double x) { return x * (180 / std::numbers::pi); }},
    {"radians", [](double x) { return x * (std::numbers::pi / 180); }},
    {"rint", [](double x) { return std::rint(x); }},
});

Result<Expr> OfOneReal(Call& call) {
  SKEP_TRY(call.Take({Kind::kDouble}));
  const RealFunction& function = *std::ranges::find(kRealFunctions, call.name, &RealFunction::name);
  const Kernel kernel = [function](Row in, Slot out) {
    const double x = in[0].Real();
    x <= function.null_up_to ? out.SetNull() : out.SetReal(function.compute(x));
  };
  return call.Run(Kind::kDouble, kernel, {.identity = call.name});
}

Result<Expr> OfTwoReals(Call& call, double (*compute)(double, double)) {
  SKEP_TRY(call.Take({Kind::kDouble}));
  return call.Run(Kind::kDouble,
                  [compute](Row in, Slot out) { out.SetReal(compute(in[0].Real(), in[1].Real())); },
                  {.identity = call.name});
}

Result<Expr> Power(Call& call) {
  return OfTwoReals(call, [](double base, double exponent) {
    return std::abs(base) == 1 && !std::isfinite(exponent) ? kNaN : std::pow(base, exponent);
  });
}

Result<Expr> Atan2(Call& call) {
  // The sums turn -0.0 into 0.0.
  return OfTwoReals(call, [](double y, double x) { return std::atan2(y + 0.0, x + 0.0); });
}

Result<Expr> Hypot(Call& call) {
  return OfTwoReals(call, [](double x, double y) { return std::hypot(x, y); });
}

Result<Expr> Logarithm(Call& call) {
  if (call.size() == 1) return call.Apply("ln", call.args);
  SKEP_TRY(call.Take({Kind::kDouble}));
  return call.Run(Kind::kDouble, [](Row in, Slot out) {
    if (in[0].Real() <= 0 || in[1].Real() <= 0) return out.SetNull();
    out.SetReal(std::log(in[1].Real()) / std::log(in[0].Real()));
  });
}

Result<Expr> Sign(Call& call) {
  if (call.type(0).is_interval()) return call.Sql(Kind::kDouble, "CAST(sign({0}) AS DOUBLE)");
  SKEP_TRY(call.Take({Kind::kDouble}));
  return call.Run(Kind::kDouble, [](Row in, Slot out) {
    const double x = in[0].Real();
    out.SetReal(x > 0 ? 1 : x < 0 ? -1 : x);
  });
}

Result<Expr> Factorial(Call& call) {
  SKEP_TRY(call.Take({Kind::kInt}));
  return call.Run(Kind::kBigInt, [](Row in, Slot out) {
    const std::int64_t n = in[0].Integer();
    if (n < 0 || n > 20) return out.SetNull();
    std::int64_t product = 1;
    for (std::int64_t factor = 2; factor <= n; ++factor) product *= factor;
    out.SetInteger(product);
  });
}

Result<Expr> MathConstant(Call& call) {
  return call.Sql(Kind::kDouble,
                  call.name == "pi" ? "pi()" : "CAST('2.718281828459045' AS DOUBLE)");
}

Result<Expr> RandomReal(Call& call) {
  if (call.size() != 0) {
    return Refuse("the numbers that follow from a seed depend on how Spark splits the rows",
                  "leave the seed out, or for a sample that repeats use pmod(hash(key), 100)");
  }
  // The second is the Box-Muller transform.
  return Expr{.sql = call.name != "randn"
                         ? "random()"
                         : "(sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()))",
              .type = Kind::kDouble};
}

}  // namespace

std::vector<Function> MathFunctions() {
  std::vector<Function> functions = {
      {"pow|power", 2, 2, Power},   {"atan2", 2, 2, Atan2},
      {"hypot", 2, 2, Hypot},       {"log", 1, 2, Logarithm},
      {"sign|signum", 1, 1, Sign},  {"factorial", 1, 1, Factorial},
      {"pi|e", 0, 0, MathConstant}, {"rand|random|randn", 0, 1, RandomReal, Role::kVolatile},
  };
  for (const RealFunction& function : kRealFunctions)
    functions.push_back({function.name, 1, 1, OfOneReal});
  return functions;
}

}  // namespace skep::query
