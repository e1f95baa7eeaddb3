#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/base/units.h"
#include "skep/commit/entry.h"
#include "skep/format/messages.h"

namespace skep {

struct TopicInfo {
  std::string cluster;
  std::string topic;
  std::string topic_id;  // Empty if the broker has none.
  std::vector<std::int32_t> partitions;

  bool operator==(const TopicInfo&) const = default;
};

// A place in a partition.
struct StartPoint {
  enum class Kind : std::uint8_t { kEarliest, kLatest, kTime };

  Kind kind = Kind::kEarliest;
  Time time;  // With kTime: the first record at or after it, or else the end.
};

struct Polled {
  MessageBlock block;
  std::int64_t tombstones = 0;
  // For the partitions that moved. Everything before these offsets has been delivered, or is not a
  // committed record.
  Offsets next;
  bool out_of_range = false;  // A partition no longer has the offset that was to be read.
};

// The committed records of one topic. One thread at a time. A broker that cannot be reached gives
// kUnavailable, except in Poll, which just finds nothing.
class RecordSource {
 public:
  virtual ~RecordSource() = default;

  virtual Result<TopicInfo> Describe(Duration timeout) = 0;
  virtual Result<Offsets> Locate(const std::vector<std::int32_t>& partitions,
                                 const StartPoint& point, Duration timeout) = 0;

  // Drops what was fetched, and reads these partitions from `from`. With `until`, which has the
  // same partitions, no record at or beyond those offsets is delivered.
  virtual Result<void> Seek(const Offsets& from, const std::optional<Offsets>& until) = 0;
  // The next records, a few MiB at most, in order within each partition.
  virtual Result<Polled> Poll(Duration wait) = 0;
};

}  // namespace skep
