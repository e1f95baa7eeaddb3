#include "skep/query/functions/times/time_text.h"

#include <cstdlib>
#include <ctime>
#include <utility>

#include "skep/query/functions/times/calendar.h"
#include "skep/query/functions/times/digits.h"
#include "skep/query/functions/times/zone_ids.h"
#include "skep/schema/time_text.h"

namespace skep::query {
namespace {

bool IsPaddingOfTime(char c) { return static_cast<unsigned char>(c) <= ' ' || c == '\x7f'; }

std::string_view WithoutTimePadding(std::string_view text) {
  while (!text.empty() && IsPaddingOfTime(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsPaddingOfTime(text.back())) text.remove_suffix(1);
  return text;
}

// A year, a month or a day. Only a day may have more text after it, past a space or a T.
std::optional<std::int64_t> TakeDays(std::string_view& text, std::size_t year_digits) {
  const bool is_negative = TakeChar(text, '-');
  if (!is_negative) TakeChar(text, '+');
  int year = 0;
  int month = 1;
  int day = 1;
  if (!TakeDigits(text, 4, year_digits, year)) return std::nullopt;
  for (int* const part : {&month, &day}) {
    if (!text.empty() && !(TakeChar(text, '-') && TakeDigits(text, 1, 2, *part)))
      return std::nullopt;
  }
  if (!text.empty() && text[0] != ' ' && text[0] != 'T') return std::nullopt;
  return CalendarDate::Find(is_negative ? -year : year, month, day).transform(&CalendarDate::Days);
}

// An hour, a minute or a second. Only a second may have more text after it.
std::optional<std::int64_t> TakeTimeOfDay(std::string_view& text) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (!TakeDigits(text, 1, 2, hour)) return std::nullopt;
  for (int* const part : {&minute, &second}) {
    if (!text.empty() && !(TakeChar(text, ':') && TakeDigits(text, 1, 2, *part)))
      return std::nullopt;
  }
  if (hour > 23 || minute > 59 || second > 59) return std::nullopt;
  return (hour * kMicrosPerHour) + (minute * kMicrosPerMinute) + (second * kMicrosPerSecond) +
         (TakeChar(text, '.') ? TakeMicros(text, text.size()) : 0);
}

struct TimestampReading {
  std::optional<std::int64_t> days;  // None for a time of today.
  std::int64_t micros = 0;
  std::string_view zone;
};

std::optional<TimestampReading> ReadTimestampText(std::string_view text) {
  TimestampReading reading;
  const bool begins_with_t = text.starts_with('T');  // It counts only without padding before it.
  text = WithoutTimePadding(text);
  if (begins_with_t) {
    text.remove_prefix(1);
  } else if (!text.substr(0, 3).contains(':')) {
    reading.days = TakeDays(text, 6);
    if (!reading.days) return std::nullopt;
    if (text.empty()) return reading;
    text.remove_prefix(1);
  }
  const auto micros = TakeTimeOfDay(text);
  if (!micros) return std::nullopt;
  reading.micros = *micros;
  while (!text.empty() && static_cast<unsigned char>(text[0]) <= ' ') text.remove_prefix(1);
  reading.zone = text;
  return reading;
}

}  // namespace

std::optional<std::int32_t> ParseDate(std::string_view text) {
  text = WithoutTimePadding(text);
  const auto days = TakeDays(text, 7);
  if (!days || !std::in_range<std::int32_t>(*days)) return std::nullopt;
  return static_cast<std::int32_t>(*days);
}

std::optional<std::int64_t> ParseTimestamp(std::string_view text, const TimeZone& zone) {
  const auto reading = ReadTimestampText(text);
  if (!reading) return std::nullopt;
  const TimeZone* const meant = reading->zone.empty() ? &zone : FindZoneId(reading->zone);
  if (meant == nullptr) return std::nullopt;
  const std::int64_t days = reading->days
                                ? *reading->days
                                : WallTime::At(std::time(nullptr) * kMicrosPerSecond, *meant).days;
  return WallTime{.days = days, .micros = reading->micros}.InstantIn(*meant);
}

std::optional<std::int64_t> ParseWallClock(std::string_view text) {
  const auto reading = ReadTimestampText(text);
  if (!reading || !reading->days ||
      (!reading->zone.empty() && FindZoneId(reading->zone) == nullptr))
    return std::nullopt;
  return WallTime{.days = *reading->days, .micros = reading->micros}.InstantAtOffset(0);
}

bool NamesItsZone(std::string_view text) {
  const auto reading = ReadTimestampText(text);
  return reading && !reading->zone.empty();
}

void AppendDateText(std::int64_t days, std::string& text) {
  const CalendarDate date = CalendarDate::Of(days);
  TimeWriter out(text);
  if (date.year < 0 || date.year > 9999) out.Add(date.year < 0 ? '-' : '+');
  out.AddDigits(std::abs(date.year), 4);
  out.Add('-');
  out.AddDigits(date.month, 2);
  out.Add('-');
  out.AddDigits(date.day, 2);
}

void AppendTimestampText(std::int64_t instant, const TimeZone& zone, std::string& text) {
  const WallTime wall = WallTime::At(instant, zone);
  AppendDateText(wall.days, text);
  TimeWriter out(text);
  out.Add(' ');
  out.AddDigits(wall.hour(), 2);
  out.Add(':');
  out.AddDigits(wall.minute(), 2);
  out.Add(':');
  out.AddDigits(wall.second(), 2);
  out.AddFraction(wall.micros % kMicrosPerSecond);
}

std::string DateText(std::int64_t days) {
  std::string text;
  AppendDateText(days, text);
  return text;
}

std::string TimestampText(std::int64_t instant, const TimeZone& zone) {
  std::string text;
  AppendTimestampText(instant, zone, text);
  return text;
}

}  // namespace skep::query
