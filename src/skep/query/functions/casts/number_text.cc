#include "skep/query/functions/casts/number_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <limits>

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "skep/base/text.h"

namespace skep::query {
namespace {

constexpr auto kTenToThe = [] {
  std::array<Int128, kMostDigits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers.at(i) = powers.at(i - 1) * 10;
  return powers;
}();

bool IsDecimalDigit(char c) { return c >= '0' && c <= '9'; }

std::string_view WithoutBlanks(std::string_view text, bool also_delete = false) {
  const auto is_blank = [&](unsigned char c) { return c <= ' ' || (also_delete && c == 0x7F); };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Whether it was a minus.
bool DropSign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

std::string_view TakeDigitRun(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, IsDecimalDigit));
  text.remove_prefix(digits.size());
  return digits;
}

// One that no int holds becomes another such.
std::optional<std::int64_t> ReadExponent(std::string_view text) {
  const bool is_negative = DropSign(text);
  if (text.empty() || !std::ranges::all_of(text, IsDecimalDigit)) return std::nullopt;
  std::int64_t value = 0;
  for (const char c : text) value = std::min((value * 10) + (c - '0'), std::int64_t{1} << 40);
  return is_negative ? -value : value;
}

// Of a number that is out of range: whether it is too large, rather than too small.
bool IsTooLarge(std::string_view number, bool is_hex) {
  const std::size_t mark = number.find_first_of(is_hex ? "pP" : "eE");
  const std::string_view digits = number.substr(0, mark);
  const auto point = static_cast<std::int64_t>(std::min(digits.find('.'), digits.size()));
  const auto first = static_cast<std::int64_t>(digits.find_first_not_of("0."));
  const std::int64_t exponent =
      mark == std::string_view::npos ? 0 : ReadExponent(number.substr(mark + 1)).value_or(0);
  return ((point - first) * (is_hex ? 4 : 1)) + exponent > 0;
}

template <typename Real>
std::optional<Real> ReadJavaReal(std::string_view text) {
  using Limits = std::numeric_limits<Real>;
  text = WithoutBlanks(text);
  const std::string_view whole = text;
  const Real sign = DropSign(text) ? -1 : 1;
  if (text.empty()) return std::nullopt;
  if (!IsDecimalDigit(text.front()) && text.front() != '.') {
    if (text == "NaN" || EqualsIgnoreCase(whole, "nan")) return Limits::quiet_NaN();
    if (EqualsIgnoreCase(text, "inf") || EqualsIgnoreCase(text, "infinity"))
      return sign * Limits::infinity();
    return std::nullopt;
  }
  if (std::string_view("dDfF").contains(text.back())) text.remove_suffix(1);
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  if (is_hex) {
    text.remove_prefix(2);
    const std::size_t mark = text.find_first_of("pP");
    if (mark == std::string_view::npos || text.starts_with('-') ||
        !ReadExponent(text.substr(mark + 1)))
      return std::nullopt;
  }
  Real value = 0;
  const auto [rest, error] =
      std::from_chars(text.begin(), text.end(), value,
                      is_hex ? std::chars_format::hex : std::chars_format::general);
  if (error == std::errc::invalid_argument || rest != text.end()) return std::nullopt;
  if (error != std::errc()) value = IsTooLarge(text, is_hex) ? Limits::infinity() : 0;
  return sign * value;
}

// Java's BigDecimal reads the digits of every script. Any other character becomes a '?'.
std::string WithAsciiDigits(std::string_view text) {
  std::string ascii;
  for (std::size_t i = 0; i < text.size();) {
    UChar32 c = 0;
    U8_NEXT_UNSAFE(text, i, c);
    const int digit = c <= 0xFFFF ? u_charDigitValue(c) : -1;
    ascii += static_cast<char>(digit >= 0 ? '0' + digit : c < 0x80 ? c : '?');
  }
  return ascii;
}

std::optional<Int128> ReadAsciiDecimal(std::string_view text, int precision, int scale) {
  const bool is_negative = DropSign(text);
  const std::string_view whole = TakeDigitRun(text);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = TakeDigitRun(text);
  }
  std::optional<std::int64_t> exponent = 0;
  if (!text.empty())
    exponent = text[0] == 'e' || text[0] == 'E' ? ReadExponent(text.substr(1)) : std::nullopt;
  const std::int64_t count = std::ssize(whole) + std::ssize(fraction);
  if (count == 0 || !exponent || std::abs(*exponent - std::ssize(fraction)) > INT32_MAX)
    return std::nullopt;

  const auto digit = [&](std::int64_t i) {
    if (i < 0 || i >= count) return 0;
    return (i < std::ssize(whole) ? whole[i] : fraction[i - whole.size()]) - '0';
  };
  std::int64_t first = 0;
  while (first + 1 < count && digit(first) == 0) ++first;
  const std::int64_t point = std::ssize(whole) + *exponent;
  if (point - first > kMostDigits) return std::nullopt;  // Even for a zero.
  Int128 value = 0;
  for (std::int64_t i = first; i < point + scale; ++i) {
    if (value >= PowerOfTen(precision - 1)) return std::nullopt;
    value = (value * 10) + digit(i);
  }
  if (digit(point + scale) >= 5) ++value;
  if (value >= PowerOfTen(precision)) return std::nullopt;
  return is_negative ? -value : value;
}

}  // namespace

Int128 PowerOfTen(int exponent) { return kTenToThe.at(exponent); }

std::string DecimalText(Int128 unscaled, int scale) {
  std::string text = fmt::format("{:0{}}", unscaled < 0 ? -unscaled : unscaled, scale + 1);
  if (scale > 0) text.insert(text.size() - scale, 1, '.');
  return unscaled < 0 ? "-" + text : text;
}

std::string BigDecimalText(Int128 unscaled, int scale) {
  const int fraction =
      static_cast<int>(fmt::formatted_size("{}", unscaled)) - (unscaled < 0 ? 2 : 1);
  if (fraction - scale >= -6) return DecimalText(unscaled, scale);
  return fmt::format("{}E{}", DecimalText(unscaled, fraction), fraction - scale);
}

std::optional<double> ParseDouble(std::string_view text) { return ReadJavaReal<double>(text); }
std::optional<float> ParseFloat(std::string_view text) { return ReadJavaReal<float>(text); }

std::optional<Int128> ParseDecimal(std::string_view text, int precision, int scale) {
  text = WithoutBlanks(text);
  if (std::ranges::any_of(text, [](unsigned char c) { return c >= 0x80; }))
    return ReadAsciiDecimal(WithAsciiDigits(text), precision, scale);
  return ReadAsciiDecimal(text, precision, scale);
}

std::optional<std::int64_t> ParseWholeNumber(std::string_view text, bool cuts_fraction) {
  text = TrimForCast(text);
  const bool is_negative = DropSign(text);
  if (text.empty()) return std::nullopt;
  std::int64_t value = 0;
  for (const char c : TakeDigitRun(text)) {
    if (__builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, is_negative ? '0' - c : c - '0', &value))
      return std::nullopt;
  }
  if (cuts_fraction && text.starts_with('.')) {
    text.remove_prefix(1);
    TakeDigitRun(text);
  }
  return text.empty() ? std::optional(value) : std::nullopt;
}

std::string_view TrimForCast(std::string_view text) {
  return WithoutBlanks(text, /*also_delete=*/true);
}

double DecimalToDouble(Int128 unscaled, int scale) {
  // One division of exact numbers rounds once.
  constexpr Int128 kExact = Int128{1} << 53;
  if (unscaled > -kExact && unscaled < kExact && scale <= 22) {
    return static_cast<double>(static_cast<std::int64_t>(unscaled)) /
           static_cast<double>(PowerOfTen(scale));
  }
  return ParseDouble(DecimalText(unscaled, scale)).value_or(0);
}

}  // namespace skep::query
