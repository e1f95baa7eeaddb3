#include "skep/schema/time_text.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace skep {
namespace {

bool TakeDate(std::string_view& text, CivilTime& civil) {
  if (!TakeDigits(text, 4, 4, civil.year) || text.empty()) return false;
  const char separator = text.front();
  if (separator != '-' && separator != '/' && separator != '.') return false;
  text.remove_prefix(1);
  return TakeDigits(text, 1, 2, civil.month) && TakeChar(text, separator) &&
         TakeDigits(text, 1, 2, civil.day);
}

// The usual spelling up to the seconds, with every digit. If it is another, nothing changes.
bool TakeFullTime(std::string_view& text, CivilTime& civil) {
  constexpr std::size_t kSize = 19;
  if (text.size() < kSize || text[4] != '-' || text[7] != '-' ||
      (text[10] != 'T' && text[10] != ' ') || text[13] != ':' || text[16] != ':')
    return false;
  unsigned highest = 0;
  const auto pair = [&](std::size_t at) {
    const unsigned tens = text[at] - '0';
    const unsigned ones = text[at + 1] - '0';
    highest = std::max({highest, tens, ones});
    return (tens * 10) + ones;
  };
  const std::array numbers = {
      (pair(0) * 100) + pair(2), pair(5), pair(8), pair(11), pair(14), pair(17)};
  if (highest > 9) return false;
  std::tie(civil.year, civil.month, civil.day, civil.hour, civil.minute, civil.second) = numbers;
  text.remove_prefix(kSize);
  return true;
}

bool TakeAnyFraction(std::string_view& text, TimeReading& reading) {
  if (!TakeChar(text, '.') && !TakeChar(text, ',')) return true;
  return TakeFraction(text, text.size(), reading);
}

bool TakeTimeOfDay(std::string_view& text, TimeReading& reading) {
  CivilTime& civil = reading.civil;
  if (!TakeDigits(text, 1, 2, civil.hour)) return false;
  if (!TakeChar(text, ':')) return true;
  if (!TakeDigits(text, 1, 2, civil.minute)) return false;
  if (!TakeChar(text, ':')) return true;
  return TakeDigits(text, 1, 2, civil.second) && TakeAnyFraction(text, reading);
}

bool ReadZone(std::string_view text, TimeReading& reading) {
  if (text == "Z") {
    reading.offset_seconds = 0;
    return true;
  }
  TakeChar(text, ' ');
  reading.offset_seconds = TakeOffset(text);
  if (reading.offset_seconds) {
    // Java adds the zone in brackets and Go after a space. The offset already fixes the instant.
    return text.empty() || (text.starts_with('[') && text.ends_with(']')) ||
           (text.starts_with(' ') && text.size() > 3 &&
            text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1) == std::string_view::npos);
  }
  reading.zone_name = text;
  return text.contains('/') || text.starts_with("UT") || text.starts_with("GMT");
}

}  // namespace

bool TakeFraction(std::string_view& text, std::size_t most, TimeReading& reading) {
  std::size_t count = 0;
  int micros = 0;
  for (; count < most && count < text.size() && text[count] >= '0' && text[count] <= '9'; ++count) {
    if (count < 6) {
      micros = (micros * 10) + (text[count] - '0');
    } else if (text[count] != '0') {
      reading.beyond_micros = true;
    }
  }
  for (std::size_t place = count; place < 6; ++place) micros *= 10;
  reading.civil.micros = micros;
  text.remove_prefix(count);
  return count > 0;
}

std::optional<int> TakeOffset(std::string_view& text) {
  if (TakeChar(text, 'Z') || TakeChar(text, 'z')) return 0;
  std::string_view rest = text;
  const bool behind = TakeChar(rest, '-');
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  if ((!behind && !TakeChar(rest, '+')) || !TakeDigits(rest, 1, 2, hours)) return std::nullopt;
  if (TakeChar(rest, ':')) {
    if (!TakeDigits(rest, 2, 2, minutes)) return std::nullopt;
    if (TakeChar(rest, ':') && !TakeDigits(rest, 2, 2, seconds)) return std::nullopt;
  } else {
    TakeDigits(rest, 2, 2, minutes);
  }
  const int offset = (hours * 3600) + (minutes * 60) + seconds;
  if (minutes > 59 || seconds > 59 || offset > 18 * 3600) return std::nullopt;
  text = rest;
  return behind ? -offset : offset;
}

[[gnu::flatten]] bool ReadYearFirst(std::string_view text, TimeReading& reading) {
  if (TakeFullTime(text, reading.civil))
    return TakeAnyFraction(text, reading) && (text.empty() || ReadZone(text, reading));
  if (!TakeDate(text, reading.civil)) return false;
  if (text.empty()) return true;
  if (!TakeChar(text, 'T') && !TakeChar(text, ' ') && !TakeChar(text, 't')) return false;
  return TakeTimeOfDay(text, reading) && (text.empty() || ReadZone(text, reading));
}

}  // namespace skep
