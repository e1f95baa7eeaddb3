#pragma once

#include <string_view>

#include "skep/schema/time.h"

namespace skep::query {

// The zone that Spark means by "Asia/Shanghai", "PST", "GMT+8" or "+08:00", or null. It lasts until
// the thread's next call. Quick enough for each row.
const TimeZone* FindZoneId(std::string_view id);

}  // namespace skep::query
