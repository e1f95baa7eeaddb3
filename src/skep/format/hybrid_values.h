#pragma once

#include "skep/format/orc/stored_time.h"

namespace arrow {
struct ArrayData;
}  // namespace arrow

namespace skep {

// Moves the dates and instants of an array, and of those within it, out of the hybrid Julian
// calendar. It changes them in place, and leaves times without a zone and those in nanoseconds.
void LeaveHybridCalendar(arrow::ArrayData& data, const StoredTime& times);

}  // namespace skep
