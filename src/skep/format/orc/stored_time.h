#pragma once

#include <cstdint>

#include "skep/schema/time.h"

// ORC's dates and times are those of java.sql.Date and java.sql.Timestamp. Their calendar is
// hybrid, Julian before 1582-10-15, and their zones have no history before 1900.
namespace skep {

// 1900-01-01 00:00 UTC.
inline constexpr std::int64_t kJavaZonesBegin = -25'567 * kMicrosPerDay;

// The day that has the same year, month and day of the month in the other calendar. As in Spark,
// a date that it lacks becomes the next one that it has.
std::int64_t ToHybridDay(std::int64_t day);
std::int64_t FromHybridDay(std::int64_t day);

// Converts between instants and the microseconds in a stripe, so that a stripe shows in its own
// zone the wall clock that the instant has in the table's.
class StoredTime {
 public:
  StoredTime(TimeZone table_zone, TimeZone stripe_zone, bool hybrid = true);

  std::int64_t Store(std::int64_t instant) const;
  std::int64_t Load(std::int64_t stored) const;
  // Whether `instant` reads back as itself.
  bool Holds(std::int64_t instant) const;

 private:
  TimeZone table_zone_;
  TimeZone stripe_zone_;
  bool hybrid_;
  std::int64_t standard_offset_;  // What Java takes for the stripe's zone before 1900.
};

}  // namespace skep
