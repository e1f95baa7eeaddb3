#include "skep/query/functions/times/calendar.h"

#include <algorithm>

namespace skep::query {
namespace {

// The calendar repeats after 400 years, weekdays too. Years are counted from March here, which puts
// the leap day last.
constexpr std::int64_t kDaysPerCycle = 146'097;
constexpr std::int64_t kDaysFromYearZero = 719'468;

}  // namespace

CalendarDate CalendarDate::Of(std::int64_t days) {
  const std::int64_t cycle = FloorDivide(days + kDaysFromYearZero, kDaysPerCycle);
  const auto of_cycle = static_cast<unsigned>(days + kDaysFromYearZero - (cycle * kDaysPerCycle));
  const unsigned century = ((4 * of_cycle) + 3) / 146'097;
  const unsigned of_century = of_cycle - (century * 36'524);
  const unsigned year = ((4 * of_century) + 3) / 1461;
  const unsigned of_year = of_century - (year * 1461 / 4);
  const unsigned month = ((5 * of_year) + 2) / 153;
  return {.year = (cycle * 400) + (std::int64_t{century} * 100) + year + (month >= 10 ? 1 : 0),
          .month = static_cast<int>(month >= 10 ? month - 9 : month + 3),
          .day = static_cast<int>(of_year - (((153 * month) + 2) / 5) + 1)};
}

std::optional<CalendarDate> CalendarDate::Find(std::int64_t year, std::int64_t month,
                                               std::int64_t day) {
  constexpr std::int64_t kLastYear = 999'999'999;
  if (year < -kLastYear || year > kLastYear || month < 1 || month > 12) return std::nullopt;
  CalendarDate date{.year = year, .month = static_cast<int>(month)};
  if (day < 1 || day > date.MonthLength()) return std::nullopt;
  date.day = static_cast<int>(day);
  return date;
}

std::int64_t CalendarDate::Days() const {
  const std::int64_t from_march = month <= 2 ? year - 1 : year;
  const std::int64_t cycle = FloorDivide(from_march, 400);
  const std::int64_t years = from_march - (cycle * 400);
  const int of_year = (((153 * (month <= 2 ? month + 9 : month - 3)) + 2) / 5) + day - 1;
  return (cycle * kDaysPerCycle) + (years * 365) + (years / 4) - (years / 100) + of_year -
         kDaysFromYearZero;
}

int CalendarDate::MonthLength() const {
  if (month == 2) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

int CalendarDate::DayOfYear() const {
  return static_cast<int>(Days() - CalendarDate{.year = year}.Days()) + 1;
}

std::int64_t PlusMonths(std::int64_t days, std::int64_t months) {
  CalendarDate date = CalendarDate::Of(days);
  const std::int64_t total = date.Months() + months;
  date.year = FloorDivide(total, 12);
  date.month = static_cast<int>(FloorRemainder(total, 12)) + 1;
  date.day = std::min(date.day, date.MonthLength());
  return date.Days();
}

WallTime WallTime::At(std::int64_t instant, const TimeZone& zone) {
  return AtOffset(instant, zone.OffsetSecondsAt(instant));
}

WallTime WallTime::AtOffset(std::int64_t instant, int offset_seconds) {
  const std::int64_t micros = (instant % kMicrosPerDay) + (offset_seconds * kMicrosPerSecond);
  return {.days = (instant / kMicrosPerDay) + FloorDivide(micros, kMicrosPerDay),
          .micros = FloorRemainder(micros, kMicrosPerDay)};
}

std::optional<std::int64_t> WallTime::InstantIn(const TimeZone& zone) const {
  // Near the ends of the range, the same day of a nearer cycle keeps the zone from overflowing.
  constexpr std::int64_t kFar = 700 * kDaysPerCycle;
  const std::int64_t near =
      days > kFar || days < -kFar ? (days > 0 ? kFar : -kFar) + (days % kDaysPerCycle) : days;
  const std::int64_t local = (near * kMicrosPerDay) + micros;
  return AsInt64(Micros() + (zone.ToInstant(local) - local));
}

std::optional<std::int64_t> WallTime::InstantAtOffset(int offset_seconds) const {
  return AsInt64(Micros() - (Int128{offset_seconds} * kMicrosPerSecond));
}

std::optional<std::int64_t> WallTime::InstantPreferring(const TimeZone& zone,
                                                        int offset_seconds) const {
  const auto instant = InstantAtOffset(offset_seconds);
  return instant && zone.OffsetSecondsAt(*instant) == offset_seconds ? instant : InstantIn(zone);
}

std::optional<std::int64_t> AsInt64(Int128 value) {
  if (value < INT64_MIN || value > INT64_MAX) return std::nullopt;
  return static_cast<std::int64_t>(value);
}

std::optional<std::int64_t> StartOfDay(std::int64_t days, const TimeZone& zone) {
  const WallTime midnight{.days = days};
  const auto instant = midnight.InstantIn(zone);
  if (!instant) return std::nullopt;
  // If the clocks skipped midnight, the day began when they jumped.
  const int offset = zone.OffsetSecondsAt(*instant);
  std::int64_t after = *instant;
  std::int64_t before = midnight.InstantAtOffset(offset).value_or(after);
  while (after - before > 1) {
    const std::int64_t middle = before + ((after - before) / 2);
    (zone.OffsetSecondsAt(middle) == offset ? after : before) = middle;
  }
  return after;
}

std::optional<std::int64_t> ShiftInstant(std::int64_t instant, std::int64_t months,
                                         std::int64_t days, std::int64_t micros,
                                         const TimeZone& zone) {
  std::optional<std::int64_t> shifted = instant;
  if (months != 0 || days != 0) {
    const int offset = zone.OffsetSecondsAt(instant);
    WallTime wall = WallTime::AtOffset(instant, offset);
    wall.days = (months == 0 ? wall.days : PlusMonths(wall.days, months)) + days;
    shifted = wall.InstantPreferring(zone, offset);
  }
  return shifted ? AsInt64(Int128{*shifted} + micros) : std::nullopt;
}

}  // namespace skep::query
