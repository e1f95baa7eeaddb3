#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "skep/rows/column/short_bytes.h"

// The commonest spellings of numbers, which mean the same in JSON and in CSV: perhaps a minus, then
// digits with no needless zero in front. They are checked and converted eight digits at a time, so
// kPlainPaddingBytes must be readable from the start of a text, however short that is. Any other
// text gives false, and is for numbers.h.
namespace skep {

inline constexpr std::size_t kPlainPaddingBytes = 32;

namespace plain_numbers {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::uint64_t kEachByte = 0x0101010101010101U;
inline constexpr std::array<std::uint64_t, 9> kPowersOfTen = {
    1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};

// Each digit becomes its value.
[[gnu::always_inline]] inline std::uint64_t LoadDigits(const char* at) {
  return short_bytes::Load<std::uint64_t>(at) ^ (kEachByte * '0');
}

// Not zero in the first byte that was no digit, and zero in those before it.
[[gnu::always_inline]] inline std::uint64_t Strangers(std::uint64_t digits) {
  return ((digits + (kEachByte * 6)) | digits) & (kEachByte * 0xF0);
}

// Makes one to eight more digits the lowest of `number`.
[[gnu::always_inline]] inline bool Extend(const char* at, std::size_t count,
                                          std::uint64_t& number) {
  std::uint64_t digits = LoadDigits(at) << (64 - (8 * count));
  if (Strangers(digits) != 0) return false;
  digits = ((digits * 10) + (digits >> 8U)) & 0x00FF00FF00FF00FFU;
  digits = ((digits * 100) + (digits >> 16U)) & 0x0000FFFF0000FFFFU;
  digits = ((digits * 10'000) + (digits >> 32U)) & 0xFFFFFFFFU;
  number = (number * kPowersOfTen[count]) + digits;
  return true;
}

// Up to 16 digits.
[[gnu::always_inline]] inline bool ReadUnsigned(const char* at, std::size_t count,
                                                std::uint64_t& number) {
  number = 0;
  if (count == 0 || (count > 1 && *at == '0')) return false;
  if (count <= 8) return Extend(at, count, number);
  return count <= 16 && Extend(at, 8, number) && Extend(at + 8, count - 8, number);
}

}  // namespace plain_numbers

[[gnu::always_inline]] inline bool ReadPlainInteger(std::string_view text, std::int64_t& number) {
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  std::uint64_t size = 0;
  if (!plain_numbers::ReadUnsigned(text.data() + sign, text.size() - sign, size)) return false;
  number = sign == 0 ? static_cast<std::int64_t>(size) : -static_cast<std::int64_t>(size);
  return true;
}

// Up to 7 digits before a point and 8 after it. Those digits and their power of ten are exact as
// doubles, so one division gives the nearest value.
[[gnu::always_inline]] inline bool ReadPlainDouble(std::string_view text, double& number) {
  using namespace plain_numbers;  // NOLINT(google-build-using-namespace)
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  const char* const at = text.data() + sign;
  const std::size_t size = text.size() - sign;
  const std::size_t whole =
      std::min<std::size_t>(std::countr_zero(Strangers(LoadDigits(at))) / 8, size);
  std::uint64_t digits = 0;
  if (whole > 7 || !ReadUnsigned(at, whole, digits)) return false;
  std::size_t places = 0;
  if (whole < size) {
    places = size - whole - 1;
    if (at[whole] != '.' || places == 0 || places > 8 || !Extend(at + whole + 1, places, digits))
      return false;
  }
  const double value = static_cast<double>(static_cast<std::int64_t>(digits)) /
                       static_cast<double>(static_cast<std::int64_t>(kPowersOfTen[places]));
  number = sign == 0 ? value : -value;
  return true;
}

}  // namespace skep
