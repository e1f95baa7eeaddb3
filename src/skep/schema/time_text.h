#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "skep/schema/time.h"

// The pieces of text that every spelling of a time is made of. Each Take function removes what it
// read from the front of `text`.
namespace skep {

// What a text says, before it is checked.
struct TimeReading {
  CivilTime civil;
  std::optional<int> offset_seconds;
  std::string_view zone_name;  // Counts only without an offset.
  bool beyond_micros = false;  // Whether a digit after the sixth is not zero.
  bool contradictory = false;  // Such as a day of the week that is not the date's.
};

// Between `fewest` and `most` digits, as many as there are.
inline bool TakeDigits(std::string_view& text, std::size_t fewest, std::size_t most, int& number) {
  std::size_t count = 0;
  int value = 0;
  for (; count < most && count < text.size() && text[count] >= '0' && text[count] <= '9'; ++count) {
    value = (value * 10) + (text[count] - '0');
  }
  if (count < fewest) return false;
  text.remove_prefix(count);
  number = value;
  return true;
}

inline bool TakeChar(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

// The digits after a second's decimal point: at least one and at most `most`.
bool TakeFraction(std::string_view& text, std::size_t most, TimeReading& reading);

// "Z", "+08", "+0800", "-8:00" or "+08:05:43", in seconds, up to 18 hours.
std::optional<int> TakeOffset(std::string_view& text);

// The whole of a text such as "2001/01/01 00:47" or "2024-1-5T03:04:05.12+08:00".
bool ReadYearFirst(std::string_view text, TimeReading& reading);

}  // namespace skep
