#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "skep/query/types/sql_type.h"
#include "skep/schema/time.h"

// The proleptic Gregorian calendar, and the clocks of a zone, as java.time has them. Unlike
// CivilTime, they serve every DATE and TIMESTAMP, which reach millions of years away.
namespace skep::query {

inline constexpr std::int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr std::int64_t kMicrosPerHour = 60 * kMicrosPerMinute;

inline constexpr auto kMonthNames =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});
inline constexpr auto kWeekdayNames = std::to_array<std::string_view>(
    {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});

// Never negative. `unit` is positive.
constexpr std::int64_t FloorRemainder(std::int64_t value, std::int64_t unit) {
  return (value % unit) + (value % unit < 0 ? unit : 0);
}

struct CalendarDate {
  static CalendarDate Of(std::int64_t days);
  // None if there is no such day.
  static std::optional<CalendarDate> Find(std::int64_t year, std::int64_t month, std::int64_t day);

  std::int64_t Days() const;
  int MonthLength() const;
  int DayOfYear() const;
  std::int64_t Months() const { return (year * 12) + month - 1; }

  std::int64_t year = 1970;
  int month = 1;
  int day = 1;
};

// Monday is 0.
constexpr int WeekdayOf(std::int64_t days) { return static_cast<int>(FloorRemainder(days + 3, 7)); }
// A day that the new month lacks becomes its last.
std::int64_t PlusMonths(std::int64_t days, std::int64_t months);

// What a zone's clocks show.
struct WallTime {
  static WallTime At(std::int64_t instant, const TimeZone& zone);
  static WallTime AtOffset(std::int64_t instant, int offset_seconds);

  // These give none for what a TIMESTAMP cannot hold.
  std::optional<std::int64_t> InstantIn(const TimeZone& zone) const;
  std::optional<std::int64_t> InstantAtOffset(int offset_seconds) const;
  // Of a time that the clocks showed twice, the one with that offset.
  std::optional<std::int64_t> InstantPreferring(const TimeZone& zone, int offset_seconds) const;

  Int128 Micros() const { return (Int128{days} * kMicrosPerDay) + micros; }
  int hour() const { return static_cast<int>(micros / kMicrosPerHour); }
  int minute() const { return static_cast<int>(micros / kMicrosPerMinute % 60); }
  int second() const { return static_cast<int>(micros / kMicrosPerSecond % 60); }

  std::int64_t days = 0;
  std::int64_t micros = 0;  // Since midnight.
};

// None if it does not fit.
std::optional<std::int64_t> AsInt64(Int128 value);

// These too give none for what a TIMESTAMP cannot hold.
std::optional<std::int64_t> StartOfDay(std::int64_t days, const TimeZone& zone);
// Months and days keep the time on the zone's clocks, and microseconds are added last.
std::optional<std::int64_t> ShiftInstant(std::int64_t instant, std::int64_t months,
                                         std::int64_t days, std::int64_t micros,
                                         const TimeZone& zone);

}  // namespace skep::query
