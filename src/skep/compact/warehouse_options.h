#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "skep/compact/options.h"
#include "skep/storage/quota.h"
#include "skep/table/scope.h"

namespace skep {

// docs/warehouse.md tells what these do. One thread at a time calls any of the functions.
struct CompactTablesOptions {
  TableScope scope;
  CompactOptions each;            // Without a table.
  std::int64_t budget_bytes = 0;  // 0 for no limit, here and for the rate.
  std::int64_t bytes_per_second = 0;
  std::optional<Duration> time_limit;

  // After some partitions of a table have been merged. A table may come several times.
  std::function<void(const CompactSummary&)> on_merged;
};

struct RankedPartition {
  std::string table;
  std::string partition;
  std::int64_t files = 0;  // Those that are merged,
  std::int64_t bytes = 0;
  std::int64_t files_after = 0;  // and those that they become.
};

// A quota or a disk that has too little room to retain more files.
struct Shortage {
  Quota quota;
  std::int64_t retained_files = 0;  // By the tables of this run.
  std::int64_t retained_bytes = 0;
  std::int64_t partitions = 0;   // Those that wait for it,
  std::int64_t files_saved = 0;  // and what merging them would save.

  // With what would let the run go on.
  std::string ToString() const;
};

struct CompactTablesSummary {
  std::int64_t tables = 0;  // With those that were skipped or have failed.
  std::int64_t partitions_listed = 0;
  std::vector<CompactSummary> compacted;  // One for each table that had files merged or left.
  std::vector<RankedPartition> ranking;   // Those that were merged, the best first.
  std::vector<BusyPartition> busy;
  // What the budget, the time or a shortage has left for another run, going by listings.
  std::int64_t partitions_waiting = 0;
  std::int64_t bytes_waiting = 0;
  bool ran_out_of_time = false;
  std::vector<Shortage> shortages;
};

}  // namespace skep
