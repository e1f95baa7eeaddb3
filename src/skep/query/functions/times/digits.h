#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace skep::query {

// Adds to a string through a small buffer, which is much quicker than a character at a time.
class TimeWriter {
 public:
  explicit TimeWriter(std::string& text) : text_(&text) {}
  TimeWriter(const TimeWriter&) = delete;
  TimeWriter& operator=(const TimeWriter&) = delete;
  ~TimeWriter() { Flush(); }

  void Add(char c) { *Extend(1) = c; }
  void Add(std::string_view word) {
    for (const char c : word) Add(c);
  }

  // With zeros before it, up to `width`. `value` is not negative, and `width` at most 19.
  void AddDigits(std::int64_t value, std::size_t width) {
    auto rest = static_cast<std::uint64_t>(value);
    if (width == 2 && rest < 100) {
      char* const pair = Extend(2);
      pair[0] = static_cast<char>('0' + (rest / 10));
      pair[1] = static_cast<char>('0' + (rest % 10));
      return;
    }
    width = std::max(width, CountDigits(value));
    for (char* const digits = Extend(width); width > 0; rest /= 10)
      digits[--width] = static_cast<char>('0' + (rest % 10));
  }

  // ".25" for 250000, and nothing for 0.
  void AddFraction(std::int64_t micros) {
    if (micros == 0) return;
    std::size_t width = 6;
    for (; micros % 10 == 0; micros /= 10) --width;
    Add('.');
    AddDigits(micros, width);
  }

  static std::size_t CountDigits(std::int64_t value) {
    std::size_t count = 1;
    for (; value >= 10; value /= 10) ++count;
    return count;
  }

 private:
  char* Extend(std::size_t count) {
    if (used_ + count > buffer_.size()) Flush();
    used_ += count;
    return &buffer_[used_ - count];
  }
  void Flush() { text_->append(buffer_.data(), std::exchange(used_, 0)); }

  std::string* text_;
  std::array<char, 48> buffer_{};
  std::size_t used_ = 0;
};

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
