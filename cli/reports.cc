#include "reports.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep::cli {

void PrintWrite(const Invocation& invocation, const WriteSummary& summary, std::string headline) {
  for (const PartitionChange& change : summary.changes) {
    if (!invocation.context.dry_run || change.path.empty()) continue;
    Print(invocation,
          Record("partition")
              .Text("path", change.path)
              .Number("rows", change.rows)
              .Number("files_added", change.files_added)
              .Number("files_removed", change.files_removed)
              .Flag("dropped", change.dropped),
          fmt::format("{}: {} in, {} out{}", change.path, Count(change.rows, "row"),
                      Count(change.files_removed, "file"), change.dropped ? ", dropped" : ""));
  }
  if (summary.rejects > 0) headline += ", and set aside " + Count(summary.rejects, "bad record");
  if (summary.created) headline += ", a new table";
  if (summary.skipped)
    headline = "skipped: " + summary.table + " has had a write with this idempotency key";
  Print(invocation,
        ToRecord("summary", invocation, summary)
            .Flag("skipped", summary.skipped)
            .Flag("created", summary.created),
        headline + DescribeCommit(summary));
}

Record ToRecord(std::string_view type, const Invocation& invocation, const WriteSummary& summary) {
  return Record(type)
      .Text("table", summary.table)
      .Number("rows", summary.rows)
      .Number("rejects", summary.rejects)
      .Number("filtered_records", summary.filtered_records)
      .Number("files_added", summary.files_added)
      .Number("files_removed", summary.files_removed)
      .Number("files_retained", summary.files_retained)
      .Number("bytes_added", summary.bytes_added)
      .Number("commit", summary.commit)
      .Number("commit_ms", summary.commit_time.count())
      .Counts("unknown_fields", summary.unknown_fields)
      .Flag("dry_run", invocation.context.dry_run);
}

int ExitStatus(ErrorCode code) {
  switch (code) {
    case ErrorCode::kUsage:
      return 2;
    case ErrorCode::kConflict:
      return 3;
    case ErrorCode::kOutcomeUnknown:
      return 4;
    case ErrorCode::kInterrupted:
      return kInterruptedStatus;
    default:
      return 1;
  }
}

Record ToRecord(std::string_view type, const Error& error) {
  return Record(type)
      .Number("exit", ExitStatus(error.code))
      .Text("message", error.message)
      .Text("at", error.at)
      .Text("state", error.state)
      .Text("hint", error.hint);
}

Record ToRecord(const Quota& quota) {
  return Record()
      .Text("path", quota.path)
      .Number("names_used", quota.names_used)
      .Number("names_limit", quota.names_limit)
      .Number("bytes_used", quota.bytes_used)
      .Number("bytes_limit", quota.bytes_limit);
}

Record ToRecord(const LeftFile& file) {
  return Record("left")
      .Text("path", file.path)
      .Text("reason", file.reason)
      .Flag("unreadable", file.unreadable);
}

Record ToRecord(const std::string& table, const Leftover& leftover) {
  return Record("leftover")
      .Text("table", table)
      .Text("path", leftover.path)
      .Number("files", leftover.files)
      .Number("bytes", leftover.bytes)
      .Text("modified", FormatTime(leftover.modified));
}

std::string Describe(const Leftover& leftover) {
  return fmt::format("{} ({}, {}, last written {})", Quote(leftover.path),
                     Count(leftover.files, "file"), FormatSize(leftover.bytes),
                     FormatTime(leftover.modified));
}

std::vector<Record> ToRecords(const std::vector<OffsetRange>& ranges) {
  std::vector<Record> records;
  records.reserve(ranges.size());
  for (const OffsetRange& range : ranges) {
    records.push_back(Record()
                          .Text("topic", range.topic)
                          .Number("partition", range.partition)
                          .Number("from", range.from)
                          .Number("to", range.to));
  }
  return records;
}

std::string DescribeLoss(const std::vector<OffsetRange>& lost) {
  const std::string& topic = lost.front().topic;
  const bool one_topic =
      std::ranges::all_of(lost, [&](const OffsetRange& range) { return range.topic == topic; });
  return "lost " + DescribeRanges(lost) + (one_topic ? " of topic " + topic : "");
}

std::string DescribeRows(const WriteSummary& summary) {
  if (summary.files_added == 0) return "no rows";
  return fmt::format("{} in {} ({})", Count(summary.rows, "row"),
                     Count(summary.files_added, "file"), FormatSize(summary.bytes_added));
}

std::string DescribeRemoved(const WriteSummary& summary) {
  if (summary.files_removed == 0) return {};
  return fmt::format("; {} out, {} for undo", Count(summary.files_removed, "file"),
                     summary.files_retained > 0 ? "kept" : "not kept");
}

std::string DescribeCommit(const WriteSummary& summary) {
  return summary.commit ? fmt::format(" (commit {})", *summary.commit) : std::string();
}

}  // namespace skep::cli
