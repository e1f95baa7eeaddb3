#include "skep/compact/plan.h"

#include <algorithm>
#include <queue>
#include <set>
#include <utility>

namespace skep {
namespace {

// Each group gets one output, and each further one goes to the group whose outputs are largest.
std::vector<std::int64_t> ShareOutputs(std::span<const MergeGroup> groups, std::int64_t outputs) {
  std::vector<std::int64_t> shares(groups.size(), 1);
  std::vector<std::int64_t> bytes;
  std::priority_queue<std::pair<std::int64_t, std::size_t>> largest;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    bytes.push_back(TotalBytes(groups[i]));
    if (groups[i].size() > 1) largest.emplace(bytes[i], i);
  }
  for (outputs -= std::ssize(groups); outputs > 0 && !largest.empty(); --outputs) {
    const std::size_t i = largest.top().second;
    largest.pop();
    if (++shares[i] < std::ssize(groups[i])) largest.emplace(bytes[i] / shares[i], i);
  }
  return shares;
}

}  // namespace

std::optional<Access> MergedAccess(std::span<const MergeFile> files) {
  std::vector<Access> distinct;
  for (const MergeFile& file : files) {
    if (file.access && !std::ranges::contains(distinct, *file.access))
      distinct.push_back(*file.access);
  }
  if (distinct.empty()) return std::nullopt;
  return Narrowest(distinct);
}

std::int64_t TotalBytes(std::span<const MergeFile> files) {
  std::int64_t bytes = 0;
  for (const MergeFile& file : files) bytes += file.identity.size;
  return bytes;
}

RunCutter::RunCutter(MergeGroup files, const MergeGoal& goal)
    : files_(std::move(files)), goal_(goal), bytes_left_(TotalBytes(files_)) {}

std::size_t RunCutter::RunLength(double ratio) const {
  const auto rest = std::span(files_).subspan(next_);
  if (goal_.files == 1) return rest.size();
  const auto expected = [&](std::int64_t bytes) {
    return static_cast<std::int64_t>(static_cast<double>(bytes) * ratio);
  };
  std::int64_t bytes = rest.front().identity.size;
  std::size_t length = 1;
  for (; length < rest.size(); ++length) {
    const std::int64_t more = rest[length].identity.size;
    const bool fits = goal_.files > 0 ? std::cmp_greater_equal(rest.size() - length, goal_.files) &&
                                            bytes + (more / 2) <= bytes_left_ / goal_.files
                                      : goal_.IsSmall(expected(bytes)) ||
                                            expected(bytes + more) <= goal_.target_bytes;
    if (!fits) break;
    bytes += more;
  }
  return length;
}

std::span<const MergeFile> RunCutter::Peek(double ratio) {
  while (next_ < files_.size()) {
    const auto run = std::span(files_).subspan(next_, RunLength(ratio));
    if (run.size() > 1 || run.front().stale) return run;
    Take(run);
  }
  return {};
}

void RunCutter::Take(std::span<const MergeFile> run) {
  next_ += run.size();
  bytes_left_ -= TotalBytes(run);
  if (goal_.files > 1) --goal_.files;
}

void RunCutter::Drop(std::span<const std::string> paths) {
  const std::set<std::string> dropped(paths.begin(), paths.end());
  files_.erase(files_.begin(),
               files_.begin() + static_cast<std::ptrdiff_t>(std::exchange(next_, 0)));
  std::erase_if(files_, [&](const MergeFile& file) { return dropped.contains(file.path); });
  bytes_left_ = TotalBytes(files_);
}

std::vector<RunCutter> PlanMerges(std::vector<MergeGroup> groups, const MergeGoal& goal) {
  const std::vector<std::int64_t> shares = ShareOutputs(groups, goal.files);
  std::vector<RunCutter> cutters;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    MergeGoal own = goal;
    if (goal.files > 0) {
      own.files = shares[i];
    } else {
      const auto is_large = [&](const MergeFile& file) {
        return !goal.IsSmall(file.identity.size);
      };
      std::erase_if(groups[i],
                    [&](const MergeFile& file) { return is_large(file) && !file.stale; });
      std::ranges::stable_partition(groups[i], is_large);
    }
    cutters.emplace_back(std::move(groups[i]), own);
  }
  return cutters;
}

MergeWork EstimateMerges(std::vector<RunCutter> planned) {
  MergeWork work;
  for (RunCutter& runs : planned) {
    for (auto run = runs.Peek(1); !run.empty(); run = runs.Peek(1)) {
      work.Add({.files = std::ssize(run), .bytes = TotalBytes(run), .outputs = 1});
      runs.Take(run);
    }
  }
  return work;
}

}  // namespace skep
