#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "skep/base/result.h"
#include "skep/ingest/record_source.h"

namespace skep {

// The Kafka partitions that one worker reads, by topic.
using Share = std::map<std::string, std::set<std::int32_t>>;

// Divides the Kafka partitions among a table's workers. It only saves them from doing the same work
// twice: the table's log alone decides whose records count. One thread at a time.
class Group {
 public:
  // Leaves the group.
  virtual ~Group() = default;

  // Fails with kRefused if the group is not this table's, and with kUnavailable.
  virtual Result<void> Enter(Duration timeout) = 0;

  // Takes part in rebalancing, and returns this worker's share; nothing stands for all partitions.
  // Those that it loses go to their next owner only with the next call, so that it can commit.
  virtual Result<std::optional<Share>> Poll() = 0;

  // Shows lag monitors where the table's log stands. It does not wait, and may fail unnoticed.
  virtual void Follow(const TopicOffsets& offsets) = 0;
};

}  // namespace skep
