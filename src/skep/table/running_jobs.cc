#include "skep/table/running_jobs.h"

#include "skep/base/text.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/leftovers.h"

namespace skep {

Result<std::vector<RunningJobs::Job>> RunningJobs::ListJobs(const std::string& directory,
                                                            bool with_files) {
  Store& store = *context_.store;
  SKEP_ASSIGN(const auto entries, ListIfPresent(store, directory));
  std::vector<Job> jobs;
  for (const FileInfo& entry : entries) {
    SKEP_ASSIGN(const bool is_staging, IsStagingDirectory(store, directory, entry));
    // This one stays between jobs, and so is no leftover.
    const bool is_impalas = entry.is_directory && entry.name == "_impala_insert_staging";
    const bool is_unfinished = !entry.is_directory && (entry.name.ends_with("._COPYING_") ||
                                                       entry.name.contains(".inprogress"));
    if (!is_staging && !is_impalas && !(is_unfinished && with_files)) continue;
    Job job{.path = JoinPath(directory, entry.name)};
    const std::scoped_lock lock(idle_mutex_);
    if (idle_.contains(job.path)) continue;
    std::set<std::string> folders;
    auto measured = MeasureLeftover(store, directory, entry.name, entry, &folders);
    // Hive keeps others out of its staging directory.
    if (measured.Is(ErrorCode::kDenied)) measured = Leftover{.modified = TimeOf(entry.identity)};
    SKEP_ASSIGN(const Leftover staged, std::move(measured));
    if (is_impalas && staged.files == 0) continue;
    if (staged.modified + kJobIdleLimit < context_.runtime->Now()) {
      // Each of Spark's jobs has the same name, and may move into a dead one's directory.
      if (is_staging && entry.name != "_temporary") idle_.insert(job.path);
      continue;
    }
    for (const std::string& folder : folders) job.folders.insert(ToLower(folder));
    jobs.push_back(std::move(job));
  }
  return jobs;
}

Result<std::string> RunningJobs::Find(const Partition& partition) {
  SKEP_ASSIGN(const auto own,
              ListJobs(partition.DirectoryIn(table_.location), /*with_files=*/true));
  if (!own.empty()) return own.front().path;
  const std::scoped_lock lock(above_mutex_);
  for (std::string above = partition.path; !above.empty();) {
    above = ParentOf(above);
    if (!jobs_above_.contains(above)) {
      SKEP_ASSIGN(auto jobs, ListJobs(JoinPath(table_.location, above), /*with_files=*/false));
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
