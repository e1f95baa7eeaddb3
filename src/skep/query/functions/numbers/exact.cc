#include "skep/query/functions/numbers/exact.h"

#include <algorithm>
#include <utility>

#include <boost/multiprecision/cpp_int.hpp>

#include "skep/query/functions/casts/number_text.h"

namespace skep::query {
namespace {

// For the rare values whose steps do not fit 128 bits. It holds 77 digits. Arrow's Decimal256 would
// be lighter, but some of its quotients are wrong, such as (10^57 - 10^19 + 1) / 10^20.
using Wide = boost::multiprecision::int256_t;

// Up to 76.
Wide WidePower(int exponent) {
  return Wide(PowerOfTen(exponent / 2)) * PowerOfTen(exponent - exponent / 2);
}

Wide WideAt(Exact value, int scale) { return WidePower(scale - value.scale) * value.unscaled; }

std::optional<Int128> Narrow(const Wide& value) {
  if (abs(value) >= PowerOfTen(kMostDigits)) return std::nullopt;
  return static_cast<Int128>(value);
}

std::optional<Int128> WideQuotient(const Wide& a, const Wide& b) {
  return Narrow(a / b + (abs(a % b) * 2 >= abs(b) ? a.sign() * b.sign() : 0));
}

std::optional<Int128> Times(Int128 a, Int128 b) {
  Int128 product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional(product);
}

std::optional<Int128> DigitsAt(Exact value, int scale) {
  if (scale == value.scale) return value.unscaled;
  if (scale - value.scale > kMostDigits) return std::nullopt;
  return Times(value.unscaled, PowerOfTen(scale - value.scale));
}

Int128 Magnitude(Int128 value) { return value < 0 ? -value : value; }

Int128 RoundedQuotient(Int128 a, Int128 b, Rounding rounding) {
  const Int128 quotient = a / b;
  const Int128 below = Magnitude(a - quotient * b);
  if (below == 0) return quotient;
  const Int128 above = Magnitude(b) - below;
  const int away = (a < 0) == (b < 0) ? 1 : -1;
  switch (rounding) {
    case Rounding::kHalfUp:
      return quotient + (below >= above ? away : 0);
    case Rounding::kHalfEven:
      return quotient + (below > above || (below == above && quotient % 2 != 0) ? away : 0);
    case Rounding::kCeiling:
      return quotient + std::max(away, 0);
    case Rounding::kFloor:
      return quotient + std::min(away, 0);
  }
  std::unreachable();
}

bool HasFewSignificantDigits(Wide whole) {
  for (const Wide limit = WidePower(kMostDigits + 1); abs(whole) >= limit; whole /= 10)
    if (whole % 10 != 0) return false;
  return true;
}

}  // namespace

Int128 DropDigits(Int128 digits, int count, Rounding rounding) {
  if (count == 0) return digits;
  if (count <= kMostDigits) return RoundedQuotient(digits, PowerOfTen(count), rounding);
  // Only the sign is left, and less than a half.
  return RoundedQuotient(std::clamp<Int128>(digits, -1, 1), 10, rounding);
}

std::optional<Int128> ExactSum(Exact a, Exact b, int scale) {
  const int common = std::max(a.scale, b.scale);
  const auto left = DigitsAt(a, common);
  const auto right = DigitsAt(b, common);
  if (Int128 sum = 0; left && right && !__builtin_add_overflow(*left, *right, &sum))
    return DropDigits(sum, common - scale, Rounding::kHalfUp);
  return WideQuotient(WideAt(a, common) + WideAt(b, common), WidePower(common - scale));
}

std::optional<Int128> ExactProduct(Exact a, Exact b, int scale) {
  const int surplus = a.scale + b.scale - scale;
  if (const auto product = Times(a.unscaled, b.unscaled))
    return DropDigits(*product, surplus, Rounding::kHalfUp);
  return WideQuotient(Wide(a.unscaled) * b.unscaled, WidePower(surplus));
}

std::optional<Int128> ExactQuotient(Exact a, Exact b, int scale) {
  if (a.unscaled == 0) return 0;
  const int needed = scale + b.scale;
  if (const auto dividend = DigitsAt(a, needed))
    return RoundedQuotient(*dividend, b.unscaled, Rounding::kHalfUp);
  // A longer dividend has a quotient of more than 38 digits.
  const int room = 2 * kMostDigits - (needed - a.scale);
  if (room <= 0 || Magnitude(a.unscaled) >= WidePower(room)) return std::nullopt;
  return WideQuotient(WideAt(a, needed), b.unscaled);
}

WholeDivision DivideWhole(Exact a, Exact b) {
  const int common = std::max(a.scale, b.scale);
  const Wide divisor = WideAt(b, common);
  const Wide dividend = WideAt(a, common);
  const Wide quotient = dividend / divisor;
  const Wide remainder = dividend - quotient * divisor;
  return {.quotient = Narrow(quotient),
          .remainder = *Narrow(remainder),
          .modulus = Narrow(remainder < 0 && divisor > 0 ? remainder + divisor : remainder),
          .is_possible = HasFewSignificantDigits(quotient)};
}

bool Holds(const SqlType& type, Int128 digits) {
  switch (type.kind) {
    case Kind::kDecimal: {
      const Int128 limit = PowerOfTen(type.precision);
      return digits > -limit && digits < limit;
    }
    case Kind::kTinyInt:
      return digits == static_cast<std::int8_t>(digits);
    case Kind::kSmallInt:
      return digits == static_cast<std::int16_t>(digits);
    case Kind::kInt:
    case Kind::kYearMonth:
      return digits == static_cast<std::int32_t>(digits);
    default:
      return digits == static_cast<std::int64_t>(digits);
  }
}

void SetExact(Slot out, std::optional<Int128> digits) {
  if (!digits || !Holds(out.type(), *digits)) {
    out.Invalid([&] { return "overflow: the result does not fit " + ToString(out.type()); });
  } else if (out.type().kind == Kind::kDecimal) {
    out.SetUnscaled(*digits);
  } else {
    out.SetInteger(static_cast<std::int64_t>(*digits));
  }
}

}  // namespace skep::query
