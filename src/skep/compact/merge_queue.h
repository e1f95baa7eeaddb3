#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "skep/compact/merge_batch.h"

namespace skep {

// Queries of a batch's directories fail while it is published, and a crash wastes its merges. These
// keep both short. One output, or one partition that relocates, may exceed them.
inline constexpr std::int64_t kMostBatchGroups = 100;
inline constexpr std::int64_t kMostBatchFiles = 1000;

// The groups that wait to be merged, in the order of their partitions. Pure.
class MergeQueue {
 public:
  // Under `relocates`, a partition's groups stay in one batch.
  MergeQueue(bool relocates, std::int64_t most_parts, std::int64_t most_bytes)
      : relocates_(relocates),
        most_bytes_(most_bytes),
        full_parts_(most_parts > 0 ? std::min(most_parts, kMostBatchGroups) : kMostBatchGroups) {}

  void Add(std::vector<PlannedGroup> groups);
  bool empty() const { return groups_.empty(); }
  bool HasFullBatch() const;
  std::vector<BatchShare> TakeBatch();

  // After a batch of this many parts has found no room: later ones have half as many at most.
  void Shrink(std::int64_t parts);
  // After a commit, which may have freed room.
  void Grow();

 private:
  const bool relocates_;
  const std::int64_t most_bytes_;
  std::deque<PlannedGroup> groups_;
  const std::int64_t full_parts_;
  std::int64_t most_parts_ = full_parts_;
  int commits_in_a_row_ = 0;
  bool has_shrunk_ = false;
};

}  // namespace skep
