#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace skep::query {

// With zeros before it, up to `width`. `value` is not negative, and `width` at most 19.
inline void AppendDigits(std::int64_t value, std::size_t width, std::string& text) {
  if (width == 2 && value < 100) {
    text += static_cast<char>('0' + (value / 10));
    text += static_cast<char>('0' + (value % 10));
    return;
  }
  std::array<char, 19> digits{};
  std::size_t count = 0;
  for (; value != 0 || count < width; value /= 10)
    digits[digits.size() - ++count] = static_cast<char>('0' + (value % 10));
  text.append(&digits[digits.size() - count], count);
}

// ".25" for 250000, and nothing for 0.
inline void AppendFraction(std::int64_t micros, std::string& text) {
  if (micros == 0) return;
  text += '.';
  AppendDigits(micros, 6, text);
  text.erase(text.find_last_not_of('0') + 1);
}

// Removes up to `most` digits that follow a second's point. Those beyond a microsecond are dropped.
inline std::int64_t TakeMicros(std::string_view& text, std::size_t most) {
  std::int64_t micros = 0;
  for (std::int64_t worth = 100'000; most > 0 && !text.empty() && text[0] >= '0' && text[0] <= '9';
       --most, worth /= 10) {
    micros += (text[0] - '0') * worth;
    text.remove_prefix(1);
  }
  return micros;
}

}  // namespace skep::query
