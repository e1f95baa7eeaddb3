#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "skep/compact/merge_batch.h"
#include "skep/compact/options.h"

namespace skep {

// Cuts the merges of a dry run into compactions that other processes can run side by side.
class TaskCutter {
 public:
  // `job` must outlive it.
  explicit TaskCutter(const CompactionJob& job) : job_(job) {}

  // As OnPart.
  void Add(std::span<const MergedOutput> outputs);
  const std::vector<CompactOptions>& tasks() const { return tasks_; }

 private:
  const CompactionJob& job_;
  std::vector<CompactOptions> tasks_;
  std::int64_t last_task_bytes_ = 0;
};

// As SplitCompaction.
Result<std::vector<CompactOptions>> SplitTable(const Context& context,
                                               const CompactOptions& options);

}  // namespace skep
