#include "skep/format/text/spelling.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include <fmt/format.h>

namespace skep {
namespace {

char* Put(std::string_view text, char* out) { return std::ranges::copy(text, out).out; }

template <typename T>
char* SpellAsJava(T number, char* out) {
  if (std::isnan(number)) return Put("NaN", out);
  if (std::isinf(number)) return Put(number < 0 ? "-Infinity" : "Infinity", out);
  const bool plain = number == 0 || (std::abs(number) >= T{1e-3} && std::abs(number) < T{1e7});
  if (plain) {
    out = std::to_chars(out, out + kLongestNumberText, number, std::chars_format::fixed).ptr;
    return number == static_cast<T>(static_cast<int>(number)) ? Put(".0", out) : out;
  }
  std::array<char, kLongestNumberText> buffer{};
  const std::string_view text(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr);
  const std::string_view digits = text.substr(0, text.find('e'));
  out = Put(digits, out);
  if (!digits.contains('.')) out = Put(".0", out);
  const std::string_view exponent = text.substr(digits.size() + 1);
  out = Put(exponent.starts_with('-') ? "E-" : "E", out);
  return Put(exponent.substr(exponent.find_first_not_of("+-0")), out);
}

}  // namespace

char* SpellFloating(float number, char* out) { return SpellAsJava(number, out); }
char* SpellFloating(double number, char* out) { return SpellAsJava(number, out); }

char* SpellDecimal(Int128 scaled, int scale, char* out) {
  if (scaled < 0) *out++ = '-';
  char* const end = fmt::format_to(out, "{:0{}}", scaled < 0 ? -scaled : scaled, scale + 1);
  if (scale == 0) return end;
  std::copy_backward(end - scale, end, end + 1);
  end[-scale] = '.';
  return end + 1;
}

}  // namespace skep
