#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/compact/left_file.h"
#include "skep/schema/table_definition.h"
#include "skep/storage/quota.h"
#include "skep/table/context.h"
#include "skep/table/leftover.h"
#include "skep/table/scope.h"

namespace skep {

struct InspectOptions {
  std::string target;  // A table, or a database.
  std::string where;
  std::optional<Duration> min_age;
  std::int64_t target_bytes = 0;  // 0 for each table's setting.
  TableScope scope;
};

struct FileCounts {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::int64_t small_files = 0;
  std::int64_t files_after = 0;  // A compaction, if merging changes no size.
  std::int64_t blocks = 0;       // Row groups or stripes.
  std::int64_t tiny_blocks = 0;

  void Add(const FileCounts& other);
  std::int64_t surplus() const { return files - files_after; }
};

struct PartitionReport {
  std::string path;
  FileCounts counts;
};

// The files from `least_bytes` up to those of the next one.
struct SizeClass {
  std::int64_t least_bytes = 0;
  std::int64_t files = 0;
};

struct TableReport {
  std::string table;
  std::string location;
  FileFormat format = FileFormat::kText;
  FileCounts counts;
  std::vector<PartitionReport> partitions;  // Those with the most files to spare come first.
  std::vector<SizeClass> histogram;
  std::int64_t retired_files = 0;  // Kept for undo.
  std::int64_t retired_bytes = 0;
  std::int64_t garbage_files = 0;  // Expired, or staged by dead writers.
  std::int64_t garbage_bytes = 0;
  std::optional<Quota> quota;  // Retired files count against it if it covers the state too.
  std::vector<Leftover> leftovers;
  std::vector<LeftFile> left;  // Going by their footers, a compaction would leave these alone.
  bool unfinished = false;     // The latest commit.
  std::string obstacle;        // Why a compaction would be refused; empty if it would not.
  std::vector<std::string> commands;  // What to run next, for a shell.
  bool is_exempt = false;             // It has the setting compact=off.
  std::vector<ApartGroup> apart;
};

// Changes nothing. The tables with the most files to spare come first.
Result<std::vector<TableReport>> Inspect(const Context& context, const InspectOptions& options);

}  // namespace skep
