#include "skep/table/running_jobs.h"

#include "skep/base/text.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/leftovers.h"

namespace skep {

Result<std::vector<RunningJobs::Job>> RunningJobs::ListJobs(const std::string& directory) {
  Store& store = *context_.store;
  SKEP_ASSIGN(const auto entries, ListIfPresent(store, directory));
  std::vector<Job> jobs;
  for (const FileInfo& entry : entries) {
    SKEP_ASSIGN(const bool is_staging, IsStagingDirectory(store, directory, entry));
    if (!is_staging) continue;
    Job job{.path = JoinPath(directory, entry.name)};
    const std::scoped_lock lock(idle_mutex_);
    if (idle_.contains(job.path)) continue;
    std::set<std::string> folders;
    auto measured = MeasureLeftover(store, directory, entry.name, entry, &folders);
    // Hive keeps others out of its staging directory.
    if (measured.Is(ErrorCode::kDenied)) measured = Leftover{.modified = TimeOf(entry.identity)};
    SKEP_ASSIGN(const Leftover staged, std::move(measured));
    if (staged.modified + kJobIdleLimit < context_.runtime->Now()) {
      // Each of Spark's jobs has the same name, and may move into a dead one's directory.
      if (entry.name != "_temporary") idle_.insert(job.path);
      continue;
    }
    for (const std::string& folder : folders) job.folders.insert(ToLower(folder));
    jobs.push_back(std::move(job));
  }
  return jobs;
}

Result<std::string> RunningJobs::Find(const Partition& partition) {
  SKEP_ASSIGN(const auto own, ListJobs(partition.DirectoryIn(table_.location)));
  if (!own.empty()) return own.front().path;
  const std::scoped_lock lock(above_mutex_);
  for (std::string above = partition.path; !above.empty();) {
    above = ParentOf(above);
    if (!jobs_above_.contains(above)) {
      SKEP_ASSIGN(auto jobs, ListJobs(JoinPath(table_.location, above)));
      jobs_above_[above] = std::move(jobs);
    }
    const std::string folder = ToLower(partition.path.substr(above.empty() ? 0 : above.size() + 1));
    for (const Job& job : jobs_above_[above]) {
      if (job.folders.empty() || job.folders.contains(folder)) return job.path;
    }
  }
  return std::string();
}

void RunningJobs::Refresh() {
  const std::scoped_lock lock(above_mutex_);
  jobs_above_.clear();
}

}  // namespace skep
