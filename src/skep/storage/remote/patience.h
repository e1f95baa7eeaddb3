#pragma once

#include <chrono>

#include "skep/base/result.h"
#include "skep/base/units.h"

namespace skep {

// How long one call to a remote storage is repeated: $SKEP_STORAGE_TIMEOUT, else a minute.
Result<Duration> StorageTimeout();

// The pauses between the attempts of one call.
class Patience {
 public:
  // A server that has never answered is more likely misnamed than restarting, and gets less time.
  Patience(Duration timeout, bool has_answered);

  // Sleeps, longer each time. False once the time is up.
  bool Wait();

 private:
  std::chrono::steady_clock::time_point deadline_;
  Duration pause_{25};
};

}  // namespace skep
