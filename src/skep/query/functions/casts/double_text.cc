#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include <fmt/format.h>
#include <boost/multiprecision/cpp_int.hpp>

#include "skep/query/functions/casts/number_text.h"

// Java 17's digits, which are not always the fewest: it shows 2e23 as 1.9999999999999998E23. They
// end up in keys and hashes, so the same are made here, by the method of Steele and White.
namespace skep::query {
namespace {

// A positive number: odd * 2^shift, whose type has `precision` bits at that size.
struct BinaryNumber {
  std::uint64_t odd = 0;
  int shift = 0;
  int precision = 0;

  int bits() const { return std::bit_width(odd); }
  int exponent() const { return shift + bits() - 1; }
};

// The first digit stands for 10^exponent.
struct ShownDigits {
  std::string digits;
  int exponent = 0;

  void RoundUp() {
    std::size_t i = digits.size();
    while (i > 0 && digits[i - 1] == '9') digits[--i] = '0';
    if (i > 0) {
      ++digits[i - 1];
    } else {
      digits[0] = '1';
      ++exponent;
    }
  }
};

// 2^twos * 5^fives
struct TwosAndFives {
  int twos = 0;
  int fives = 0;

  int bits() const {
    return twos + (fives < 27 ? static_cast<int>(std::ceil(fives * 2.321928094887362)) : fives * 3);
  }
  template <typename Integer>
  Integer Times(Integer value) const {
    for (int i = 0; i < fives; ++i) value *= 5;
    return value << twos;
  }
};

// The number is odd * numerator / denominator * 10^exponent. Whatever is nearer to it than margin /
// denominator is read back as the same.
struct ScaledNumber {
  std::uint64_t odd = 0;
  TwosAndFives numerator;
  TwosAndFives denominator;
  TwosAndFives margin;
  int exponent = 0;
};

// Java counts in 32 or 64 bits where the start fits them, and a later overflow shows in the digits.
// `Integer` is then the unsigned type of that width, and `Signed` is how it is compared.
template <typename Integer, typename Signed = Integer>
ShownDigits GenerateDigits(const ScaledNumber& number) {
  auto rest = number.numerator.Times(static_cast<Integer>(number.odd));
  auto margin = number.margin.Times(Integer{1});
  const auto unit = number.denominator.Times(Integer{1});
  const auto ten_units = static_cast<Signed>(unit * 10);
  ShownDigits shown{.exponent = number.exponent};
  bool may_cut = false;
  bool may_raise = false;
  for (bool is_first = true; !may_cut && !may_raise; is_first = false) {
    const auto digit = static_cast<int>(rest / unit);
    rest = rest % unit * 10;
    margin *= 10;
    const auto reach = static_cast<Signed>(rest + margin);
    may_cut = static_cast<Signed>(rest) < static_cast<Signed>(margin);
    may_raise = sizeof(Integer) > 8 ? reach >= ten_units : reach > ten_units;
    if (!is_first && static_cast<Signed>(margin) <= 0) may_cut = may_raise = true;
    if (is_first && digit == 0 && !may_raise) {
      --shown.exponent;
    } else {
      shown.digits += static_cast<char>('0' + digit);
    }
    if (is_first && (shown.exponent < -3 || shown.exponent >= 8)) may_cut = may_raise = false;
  }
  const auto past_half = static_cast<Signed>((rest * 2) - (unit * 10));
  if (may_raise && (!may_cut || past_half > 0 || (past_half == 0 && shown.digits.back() % 2 == 1)))
    shown.RoundUp();
  return shown;
}

ShownDigits WholeDigits(const BinaryNumber& number) {
  const int noise = std::max(0, number.exponent() - number.precision - 1) * 30'103 / 100'000;
  const auto unit = static_cast<std::uint64_t>(PowerOfTen(noise));
  std::string digits = fmt::to_string(((number.odd << number.shift) + (unit / 2)) / unit);
  const int exponent = static_cast<int>(digits.size()) - 1 + noise;
  digits.erase(digits.find_last_not_of('0') + 1);
  return {.digits = std::move(digits), .exponent = exponent};
}

ScaledNumber ScaleToOneDigit(const BinaryNumber& number) {
  // A tangent to the logarithm, so the exponent may be one too high.
  const double fraction = std::ldexp(static_cast<double>(number.odd), 1 - number.bits());
  const auto exponent = static_cast<int>(std::floor(((fraction - 1.5) * 0.289529654) + 0.176091259 +
                                                    (number.exponent() * 0.301029995663981)));
  const int up = std::max(0, -exponent);
  const int down = std::max(0, exponent);
  // Below a power of two, numbers are twice as close.
  const int margin = up + number.exponent() - number.precision - (number.odd == 1 ? 1 : 0);
  const int common = std::min({up + number.shift, down, margin});
  return {.odd = number.odd,
          .numerator = {.twos = up + number.shift - common, .fives = up},
          .denominator = {.twos = down - common, .fives = down},
          .margin = {.twos = margin - common, .fives = up},
          .exponent = exponent};
}

ShownDigits DigitsOfNumber(const BinaryNumber& number) {
  if (number.shift >= 0 && number.exponent() <= 62) return WholeDigits(number);
  const ScaledNumber scaled = ScaleToOneDigit(number);
  const TwosAndFives ten_units{.twos = scaled.denominator.twos + 1,
                               .fives = scaled.denominator.fives + 1};
  const int bits = std::max(number.bits() + scaled.numerator.bits(), ten_units.bits());
  if (bits < 32) return GenerateDigits<std::uint32_t, std::int32_t>(scaled);
  if (bits < 64) return GenerateDigits<std::uint64_t, std::int64_t>(scaled);
  if (bits < 110) return GenerateDigits<Int128>(scaled);
  namespace big = boost::multiprecision;
  return GenerateDigits<big::number<big::cpp_int_backend<>, big::et_off>>(scaled);
}

std::string LayOutDigits(ShownDigits shown) {
  auto& [digits, exponent] = shown;
  const bool is_plain = exponent >= -3 && exponent < 7;
  if (is_plain && exponent < 0) return "0." + std::string(-exponent - 1, '0') + digits;
  const std::size_t whole = is_plain ? exponent + 1 : 1;
  if (digits.size() <= whole) digits.resize(whole + 1, '0');
  digits.insert(whole, 1, '.');
  return is_plain ? digits : fmt::format("{}E{}", digits, exponent);
}

template <typename Real>
std::string JavaText(Real value) {
  using Limits = std::numeric_limits<Real>;
  if (std::isnan(value)) return "NaN";
  const std::string sign = std::signbit(value) ? "-" : "";
  if (std::isinf(value)) return sign + "Infinity";
  if (value == 0) return sign + "0.0";
  int exponent = 0;
  const auto mantissa = static_cast<std::uint64_t>(
      std::ldexp(std::frexp(std::abs(value), &exponent), Limits::digits));
  const int zeros = std::countr_zero(mantissa);
  return sign + LayOutDigits(DigitsOfNumber(
                    {.odd = mantissa >> zeros,
                     .shift = exponent - Limits::digits + zeros,
                     .precision = Limits::digits - std::max(0, Limits::min_exponent - exponent)}));
}

}  // namespace

std::string DoubleText(double value) { return JavaText(value); }
std::string FloatText(float value) { return JavaText(value); }

}  // namespace skep::query
