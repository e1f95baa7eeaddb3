#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "skep/base/result.h"
#include "skep/base/units.h"
#include "skep/write/key_template.h"

namespace skep {

// For a table whose partitions are periods of one time: a row's time, and the end of its period.
// Safe to call from any thread.
class EventClock {
 public:
  // Nothing unless the parts read one field, and show its year and each unit down to the finest.
  static std::optional<EventClock> Of(std::span<const KeyTemplate::Part> parts, TimeParser times);

  // Nothing for a row without one.
  Result<std::vector<std::optional<Time>>> Read(const DecodedRows& rows,
                                                const RowChunk& chunk) const;
  Time EndOfPeriod(Time time) const;

 private:
  enum class Unit : std::uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond };

  TimeSource source_;
  TimeParser times_;
  Unit unit_ = Unit::kYear;
};

}  // namespace skep
