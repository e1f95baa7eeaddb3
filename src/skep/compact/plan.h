#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "skep/storage/store.h"

// Which files become one. Pure.
namespace skep {

struct MergeFile {
  std::string path;  // Whole.
  FileIdentity identity;
  std::string extension;
  std::int64_t plain_bytes = 0;          // As in FileSurvey.
  bool stale = false;                    // Worth writing again even on its own.
  std::shared_ptr<const Access> access;  // Null for a file that is new to the table.
};

using MergeGroup = std::vector<MergeFile>;

struct MergeGoal {
  std::int64_t target_bytes = 0;
  std::int64_t files = 0;  // In each directory; if set, it replaces the size.

  bool IsSmall(std::int64_t bytes) const { return bytes < target_bytes - (target_bytes / 4); }
};

std::int64_t TotalBytes(std::span<const MergeFile> files);
// For the file that replaces them. Nothing if they are new to the table.
std::optional<Access> MergedAccess(std::span<const MergeFile> files);

// Cuts one group into runs of neighbours, so that rows which lay together stay together.
class RunCutter {
 public:
  // `goal.files` is this group's share.
  RunCutter(MergeGroup files, const MergeGoal& goal);

  // The next run that is worth writing; empty at the end. `ratio` is the expected size of an output
  // over that of its inputs. Under a target size, only the last run is expected to be small.
  std::span<const MergeFile> Peek(double ratio);
  // Moves past the run that Peek returned.
  void Take(std::span<const MergeFile> run);
  // Leaves these files out from now on.
  void Drop(std::span<const std::string> paths);

  std::span<const MergeFile> rest() const { return std::span(files_).subspan(next_); }
  // False if Peek can only come back empty.
  bool HasWork() const { return rest().size() > 1 || (!rest().empty() && rest().front().stale); }
  bool IsLast(std::span<const MergeFile> run) const { return next_ + run.size() == files_.size(); }

 private:
  std::size_t RunLength(double ratio) const;

  MergeGroup files_;
  MergeGoal goal_;
  std::size_t next_ = 0;
  std::int64_t bytes_left_;
};

// One for each group of a directory. Without `goal.files`, only small and stale files are kept.
std::vector<RunCutter> PlanMerges(std::vector<MergeGroup> groups, const MergeGoal& goal);

// So many files of so many bytes become so many outputs.
struct MergeWork {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::int64_t outputs = 0;

  std::int64_t files_saved() const { return files - outputs; }
  void Add(const MergeWork& other) {
    files += other.files;
    bytes += other.bytes;
    outputs += other.outputs;
  }
};

// What they come to if merging changes no size.
MergeWork EstimateMerges(std::vector<RunCutter> planned);

}  // namespace skep
