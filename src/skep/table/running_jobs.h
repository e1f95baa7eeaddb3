#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "skep/table/listing.h"

namespace skep {

// A job may stage nothing for a long while, and the directory of a dead one stays for good.
inline constexpr Duration kJobIdleLimit = std::chrono::hours(1);

// Tells by their staging directories which partitions other tools are writing. Safe to call from
// any thread. `context` and `table` must outlive it.
class RunningJobs {
 public:
  RunningJobs(const Context& context, const Table& table) : context_(context), table_(table) {}

  // The staging directory of a job that may be writing the partition; empty if there is none. A job
  // that has not yet shown which partitions it writes may write any below it.
  Result<std::string> Find(const Partition& partition);
  // Has the directories above the partitions listed again.
  void Refresh();

 private:
  struct Job {
    std::string path;
    std::set<std::string> folders;  // Below the directory that it stages in, in lower case.
  };

  // `with_files` counts a file that is still being written as one.
  Result<std::vector<Job>> ListJobs(const std::string& directory, bool with_files);

  const Context& context_;
  const Table& table_;
  std::mutex above_mutex_;
  std::map<std::string, std::vector<Job>> jobs_above_;
  std::mutex idle_mutex_;
  std::set<std::string> idle_;
};

}  // namespace skep
