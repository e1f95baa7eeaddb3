#include "skep/query/functions/numbers/exact.h"

#include <algorithm>
#include <array>
#include <utility>

#include <arrow/util/basic_decimal.h>

#include "skep/query/functions/casts/number_text.h"

namespace skep::query {
namespace {

// For the rare values whose steps do not fit 128 bits. It holds 76 digits.
using Wide = arrow::BasicDecimal256;
constexpr int kMostWideDigits = 2 * kMostDigits;

Wide Widen(Int128 value) {
  return Wide(arrow::BasicDecimal128(static_cast<std::int64_t>(value >> 64),
                                     static_cast<std::uint64_t>(value)));
}

Wide WideAt(Exact value, int scale) {
  return Widen(value.unscaled).IncreaseScaleBy(scale - value.scale);
}

std::optional<Int128> Narrow(const Wide& value) {
  if (!value.FitsInPrecision(kMostDigits)) return std::nullopt;
  const std::array words = value.little_endian_array();
  return (static_cast<Int128>(static_cast<std::int64_t>(words[1])) << 64) | words[0];
}

std::pair<Wide, Wide> QuotientAndRemainder(const Wide& a, const Wide& b) {
  std::pair<Wide, Wide> result;
  a.Divide(b, &result.first, &result.second);
  return result;
}

std::optional<Int128> WideQuotient(const Wide& a, const Wide& b) {
  auto [quotient, remainder] = QuotientAndRemainder(a, b);
  if (Wide::Abs(remainder) * 2 >= Wide::Abs(b)) quotient += a.Sign() * b.Sign();
  return Narrow(quotient);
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
  while (!whole.FitsInPrecision(kMostDigits + 1)) {
    const auto [rest, last] = QuotientAndRemainder(whole, 10);
    if (last != 0) return false;
    whole = rest;
  }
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
  return WideQuotient(WideAt(a, common) + WideAt(b, common),
                      Wide::GetScaleMultiplier(common - scale));
}

std::optional<Int128> ExactProduct(Exact a, Exact b, int scale) {
  const int surplus = a.scale + b.scale - scale;
  if (const auto product = Times(a.unscaled, b.unscaled))
    return DropDigits(*product, surplus, Rounding::kHalfUp);
  return WideQuotient(Widen(a.unscaled) * Widen(b.unscaled), Wide::GetScaleMultiplier(surplus));
}

std::optional<Int128> ExactQuotient(Exact a, Exact b, int scale) {
  if (a.unscaled == 0) return 0;
  const int needed = scale + b.scale;
  if (const auto dividend = DigitsAt(a, needed))
    return RoundedQuotient(*dividend, b.unscaled, Rounding::kHalfUp);
  // A longer dividend has a quotient of more than 38 digits.
  const int room = kMostWideDigits - (needed - a.scale);
  if (room <= 0 || !Widen(a.unscaled).FitsInPrecision(room)) return std::nullopt;
  return WideQuotient(WideAt(a, needed), Widen(b.unscaled));
}

WholeDivision DivideWhole(Exact a, Exact b) {
  const int common = std::max(a.scale, b.scale);
  const Wide divisor = WideAt(b, common);
  const auto [quotient, remainder] = QuotientAndRemainder(WideAt(a, common), divisor);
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
