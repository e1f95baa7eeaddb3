#include "merge_reports.h"

#include <algorithm>

#include <fmt/format.h>

#include "reports.h"
#include "skep/base/text.h"
#include "skep/table/summary.h"

namespace skep::cli {

std::string DescribeMerge(const Invocation& invocation, const WriteSummary& summary) {
  return fmt::format("{} {} into {} ({})", invocation.context.dry_run ? "would merge" : "merged",
                     Count(summary.files_removed, "file"), fmt::group_digits(summary.files_added),
                     FormatSize(summary.bytes_added));
}

void PrintLeft(const Invocation& invocation, const LeftFile& file) {
  PrintNotice("left alone: " + file.reason);
  Print(invocation, ToRecord(file), {});
}

void PrintMerged(const Invocation& invocation, const CompactSummary& table) {
  const WriteSummary& write = table.write;
  Print(invocation,
        ToRecord("table", invocation, write)
            .Number("commits", invocation.context.dry_run ? 0 : table.commits),
        write.table + ": " + DescribeMerge(invocation, write) +
            (write.partitions > 0 ? " in " + Count(write.partitions, "partition") : ""));
}

void PrintShortage(const Invocation& invocation, const Shortage& shortage) {
  PrintNotice(shortage.ToString());
  Print(invocation,
        Record("shortage")
            .Object("quota", ToRecord(shortage.quota))
            .Number("retained_files", shortage.retained_files)
            .Number("retained_bytes", shortage.retained_bytes)
            .Number("partitions", shortage.partitions)
            .Number("files_saved", shortage.files_saved),
        {});
}

WriteSummary TotalOf(const CompactTablesSummary& run) {
  WriteSummary total;
  for (const CompactSummary& table : run.compacted) Accumulate(table.write, total);
  return total;
}

Record ToRecord(std::string_view type, const Invocation& invocation,
                const CompactTablesSummary& run) {
  const WriteSummary total = TotalOf(run);
  std::int64_t tables = 0;
  std::int64_t commits = 0;
  std::int64_t left = 0;
  std::int64_t unreadable = 0;
  for (const CompactSummary& table : run.compacted) {
    tables += table.commits > 0 ? 1 : 0;
    commits += invocation.context.dry_run ? 0 : table.commits;
    left += std::ssize(table.left);
    unreadable += std::ranges::count_if(table.left, &LeftFile::unreadable);
  }
  return Record(type)
      .Number("tables", run.tables)
      .Number("tables_merged", tables)
      .Number("partitions_listed", run.partitions_listed)
      .Number("partitions", std::ssize(run.ranking))
      .Number("partitions_busy", std::ssize(run.busy))
      .Number("partitions_waiting", run.partitions_waiting)
      .Number("bytes_waiting", run.bytes_waiting)
      .Number("files_added", total.files_added)
      .Number("bytes_added", total.bytes_added)
      .Number("files_removed", total.files_removed)
      .Number("files_retained", total.files_retained)
      .Number("files_left", left)
      .Number("files_unreadable", unreadable)
      .Number("commits", commits)
      .Flag("dry_run", invocation.context.dry_run);
}

}  // namespace skep::cli
