#pragma once

#include <string>

namespace skep {

// How text and numbers in the input become values.
struct ValueOptions {
  // For times without an offset, and for derived partitions: an IANA name or an offset.
  std::string timezone = "UTC";
  // For times that are not year-first: a Java-style pattern, or epoch_s, epoch_ms or epoch_us.
  std::string time_format;
  // Drop the digits beyond a microsecond instead of refusing the value.
  bool truncate_times = false;
};

}  // namespace skep
