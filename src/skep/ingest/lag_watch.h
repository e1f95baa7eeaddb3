#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "skep/ingest/status.h"

namespace skep {

// Notices a worker that keeps falling behind. Pure.
class LagWatch {
 public:
  // A warning that names the slow stage, at most once a minute; else empty.
  std::string Observe(const StreamStatus& status, Duration now);

 private:
  struct Sample {
    Duration at{};
    std::int64_t unread = 0;
    StageTimes stages;
  };

  std::deque<Sample> rising_;
  std::optional<Duration> warned_at_;
};

}  // namespace skep
