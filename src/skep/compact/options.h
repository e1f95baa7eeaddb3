#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "skep/compact/left_file.h"
#include "skep/merge/method.h"
#include "skep/table/write_summary.h"

namespace skep {

// An empty or zero value stands for the table's setting, or else the default. Each field is the
// flag of the same name in docs/compact.md.
struct CompactOptions {
  std::string table;
  std::string where;
  std::optional<Duration> min_age;
  MergeMethod method = MergeMethod::kAuto;
  std::int64_t target_bytes = 0;
  std::int64_t files = 0;
  std::string codec;
  bool verify = false;
  bool not_bucketed = false;
  bool header = false;
  bool no_header = false;
  std::string sort_by;
  std::optional<Duration> retain;

  // These five have no flag.
  std::int64_t most_batch_groups = 0;   // Lowers how many groups of files share a commit.
  std::vector<std::string> partitions;  // If any, `where` chooses among those of these names.
  Duration others_min_age{};            // For the files that other tools wrote.
  std::vector<std::string> inputs;      // If any, only the files at these whole paths are merged.
  // It leaves what a run over many tables would, since it may start long after their plan.
  bool is_task_of_run = false;

  // For each output once it is committed, or in a dry run planned. Under publish=relocate, for all
  // of a partition's together.
  std::function<void(const WriteSummary&)> on_output;
  std::function<void(const LeftFile&)> on_left;
};

// A partition that was left because someone else is writing it.
struct BusyPartition {
  std::string table;
  std::string partition;
  std::string reason;
};

struct CompactSummary {
  WriteSummary write;  // The sum of all commits; `write.commit` is the last.
  std::int64_t commits = 0;
  std::vector<LeftFile> left;
  // Only a run over several tables sets these.
  std::vector<BusyPartition> busy;
  bool ran_out_of_time = false;
};

}  // namespace skep
