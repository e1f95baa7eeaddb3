#include "writing.h"

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep::cli {

void DeclareWriteFlags(Arguments& arguments, WriteOptions& options) {
  arguments.Text("--input-format", "FORMAT", options.input_format, "json");
  arguments.List("--partition", "KEY=VALUE", options.partition,
                 "A fixed value for a partition key");
  arguments.List("--derive", "KEY=TEMPLATE", options.derive,
                 "A key computed from a time, as in 'dt={ts:yyyy-MM-dd}'");
  arguments.Text("--timezone", "ZONE", options.timezone,
                 "For times without an offset, and for --derive (default: UTC)");
  arguments.Text("--time-format", "PATTERN", options.time_format,
                 "For times that are not year-first; or epoch_s, epoch_ms, epoch_us");
  arguments.Switch("--truncate-times", options.truncate_times,
                   "Drop digits beyond a microsecond instead of stopping");
  arguments.Size("--target-size", options.target_bytes, "Size of output files (default: 256MiB)");
  arguments.Text("--codec", "NAME", options.codec, "Compression (default: the table's)");
}

Record ToRecord(std::string_view type, const Invocation& invocation, const WriteSummary& summary) {
  return Record(type)
      .Text("table", summary.table)
      .Number("rows", summary.rows)
      .Number("files_added", summary.files_added)
      .Number("files_removed", summary.files_removed)
      .Number("files_retained", summary.files_retained)
      .Number("bytes_added", summary.bytes_added)
      .Number("commit", summary.commit)
      .Number("commit_ms", summary.commit_time.count())
      .Counts("unknown_fields", summary.unknown_fields)
      .Flag("dry_run", invocation.context.dry_run);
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

std::string DescribeRows(const WriteSummary& summary) {
  if (summary.files_added == 0) return "no rows";
  return fmt::format("{} in {} ({})", Count(summary.rows, "row"),
                     Count(summary.files_added, "file"), FormatSize(summary.bytes_added));
}

std::string DescribeCommit(const WriteSummary& summary) {
  return summary.commit ? fmt::format(" (commit {})", *summary.commit) : std::string();
}

}  // namespace skep::cli
