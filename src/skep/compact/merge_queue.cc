#include "skep/compact/merge_queue.h"

#include <algorithm>
#include <ranges>

namespace skep {

void MergeQueue::Add(std::vector<PlannedGroup> groups) {
  groups_.append_range(groups | std::views::as_rvalue);
  std::ranges::stable_sort(groups_, std::less(), &PlannedGroup::partition);
}

bool MergeQueue::HasFullBatch() const {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  for (const PlannedGroup& group : groups_) {
    files += std::ssize(group.runs.rest());
    bytes += TotalBytes(group.runs.rest());
  }
  return std::ssize(groups_) >= most_parts_ || files >= kMostBatchFiles || bytes >= most_bytes_;
}

std::vector<BatchShare> MergeQueue::TakeBatch() {
  std::vector<BatchShare> shares;
  std::int64_t parts = 0;
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  const auto is_full = [&] { return files >= kMostBatchFiles || bytes >= most_bytes_; };
  for (; !groups_.empty(); groups_.pop_front()) {
    PlannedGroup& group = groups_.front();
    if (shares.empty() || !relocates_ || shares.back().group.partition != group.partition) {
      // Its files may all go into one output.
      const bool overflows = files + std::ssize(group.runs.rest()) > kMostBatchFiles;
      if (parts > 0 && (parts >= most_parts_ || is_full() || overflows || group.goes_alone ||
                        shares.back().group.goes_alone))
        break;
      ++parts;
    }
    std::int64_t share = 0;
    const bool takes_one_run = has_shrunk_ && !relocates_;
    for (const MergeFile& file : takes_one_run ? group.runs.Peek(1) : group.runs.rest()) {
      if (!relocates_ && share > 0 && is_full()) break;
      ++share;
      ++files;
      bytes += file.identity.size;
    }
    shares.push_back({.group = std::move(group), .files = takes_one_run ? 1 : share});
  }
  return shares;
}

void MergeQueue::Shrink(std::int64_t parts) {
  most_parts_ = std::clamp<std::int64_t>(parts / 2, 1, most_parts_);
  commits_in_a_row_ = 0;
  has_shrunk_ = true;
}

void MergeQueue::Grow() {
  // Each try that fails wastes a batch.
  constexpr int kCommitsBetweenTries = 8;
  if (++commits_in_a_row_ % kCommitsBetweenTries == 0)
    most_parts_ = std::min(2 * most_parts_, full_parts_);
}

}  // namespace skep
