#include "skep/format/text/spelling.h"

#include <array>
#include <charconv>
#include <cmath>
#include <iterator>
#include <string_view>

#include <fmt/format.h>

namespace skep {
namespace {

template <typename T>
void SpellAsJava(T number, std::string& out) {
  if (!std::isfinite(number)) {
    if (number < 0) out += '-';
    out += std::isnan(number) ? "NaN" : "Infinity";
    return;
  }
  const bool plain = number == 0 || (std::abs(number) >= T{1e-3} && std::abs(number) < T{1e7});
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> buffer{};
  const std::string_view text(buffer.data(),
                              std::to_chars(buffer.begin(), buffer.end(), number, format).ptr);
  const std::string_view digits = text.substr(0, text.find('e'));
  out += digits;
  if (!digits.contains('.')) out += ".0";
  if (plain) return;
  const std::string_view exponent = text.substr(digits.size() + 1);
  out += exponent.starts_with('-') ? "E-" : "E";
  out += exponent.substr(exponent.find_first_not_of("+-0"));
}

}  // namespace

void SpellFloating(float number, std::string& out) { SpellAsJava(number, out); }
void SpellFloating(double number, std::string& out) { SpellAsJava(number, out); }

void SpellDecimal(Int128 scaled, int scale, std::string& out) {
  if (scaled < 0) out += '-';
  fmt::format_to(std::back_inserter(out), "{:0{}}", scaled < 0 ? -scaled : scaled, scale + 1);
  if (scale > 0) out.insert(out.size() - scale, 1, '.');
}

}  // namespace skep
