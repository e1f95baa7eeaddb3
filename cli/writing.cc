#include "writing.h"

#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep::cli {
namespace {

Result<void> ParsePercent(std::string_view text, double& share) {
  double percent = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), percent);
  if (error != std::errc() || text.substr(rest - text.data()) != "%" || std::isnan(percent) ||
      percent < 0 || percent > 100)
    return Fail(ErrorCode::kUsage, Quote(text) + " is not a percentage; try 0.5%");
  share = percent / 100;
  return {};
}

}  // namespace

void DeclareWriteFlags(Arguments& arguments, WriteOptions& options) {
  arguments.List("--derive", "KEY=TEMPLATE", options.derive,
                 "A key computed from a time, as in 'dt={ts:yyyy-MM-dd}'");
  arguments.Text("--timezone", "ZONE", options.timezone,
                 "For times without an offset, and for --derive (default: the table's, else UTC)");
  arguments.Text("--time-format", "PATTERN", options.time_format,
                 "For times that are not year-first; or epoch_s, epoch_ms, epoch_us, epoch_ns");
  arguments.Switch("--truncate-times", options.truncate_times,
                   "Drop digits beyond a microsecond instead of stopping");
  arguments.Size("--target-size", options.target_bytes, "Size of output files (default: 256MiB)");
  arguments.Text("--codec", "NAME", options.codec, "Compression (default: the table's)");
  arguments.Parsed("--bad-records", "stop|reject",
                   "reject sets them aside, for `skep cat --rejects` (default: stop)",
                   [&options](const std::string& text) -> Result<void> {
                     SKEP_ASSIGN(const bool stops, ChooseFirst(text, "stop", "reject"));
                     options.bad_records = stops ? BadRecords::kStop : BadRecords::kReject;
                     return {};
                   });
  arguments.Parsed(
      "--max-reject-rate", "PERCENT", "Stop if more records than this are bad (default: 10%)",
      [&options](const std::string& text) { return ParsePercent(text, options.max_reject_rate); });
  DeclareNotBucketed(arguments, options.not_bucketed);
}

Result<bool> ChooseFirst(const std::string& text, std::string_view first, std::string_view second) {
  if (text == first || text == second) return text == first;
  return Fail(ErrorCode::kUsage,
              fmt::format("{} is neither {} nor {}", Quote(text), first, second));
}

void DeclareFieldFlags(Arguments& arguments, CsvOptions& csv) {
  arguments.Parsed("--null-text", "TEXT", "The CSV field that means NULL",
                   [&csv](const std::string& text) -> Result<void> {
                     csv.null_text = text;
                     return {};
                   });
  arguments.Text("--decimal-mark", "CHARACTER", csv.decimal_mark,
                 "A point or a comma, in CSV numbers");
}

void DeclareNotBucketed(Arguments& arguments, bool& not_bucketed) {
  arguments.Switch("--not-bucketed", not_bucketed,
                   "Say once that files named like 000000_0 are not Hive's buckets");
}

void DeclareScopeFlags(Arguments& arguments, std::string& where, Duration& min_age,
                       std::int64_t& target_bytes) {
  arguments.Text("--where", "CONDITION", where, "Which partitions, as in 'dt>=2026-01-01'");
  arguments.Time("--min-age", min_age, "Leave out younger files");
  arguments.Size("--target-size", target_bytes,
                 "Size of merged files; those under 75% of it are small (default: 256MiB)");
}

void DeclareLoadArguments(Arguments& arguments, AppendOptions& options) {
  // An unset shell variable must not pass for no key, or for no command.
  const auto nonempty = [](std::string& value) {
    return [&value](const std::string& text) -> Result<void> {
      if (text.empty()) return Fail(ErrorCode::kUsage, "it cannot be empty");
      value = text;
      return {};
    };
  };
  arguments.Table(options.write.table);
  arguments.List("INPUT", "", options.inputs, "Files, directories, tables, or - for standard input",
                 /*optional=*/true);
  arguments.Parsed("--run", "COMMAND",
                   "Read this command's output, and commit only if it exits with 0",
                   nonempty(options.input.run));
  arguments.Switch("--adopt", options.adopt, "Move the input files into the table as they are");
  arguments.Parsed("--idempotency-key", "KEY", "A retry with the same key does nothing",
                   nonempty(options.idempotency_key));
  arguments.Text("--input-format", "FORMAT", options.write.input_format,
                 "json, csv, tsv, avro, parquet, orc or arrow (default: by the file's name)");
  arguments.List("--partition", "KEY=VALUE", options.write.partition,
                 "A fixed value for a partition key; KEY alone partitions a new table");
  DeclareWriteFlags(arguments, options.write);
  CsvOptions& csv = options.input.csv;
  arguments.Text("--encoding", "NAME", options.input.encoding,
                 "The character set of text, such as GBK or UTF-16 (default: UTF-8)");
  arguments.Text("--delimiter", "CHARACTER", csv.delimiter,
                 "Between CSV fields (default: as the header shows)");
  arguments.Number("--skip-lines", csv.skip_lines, "Lines above the CSV header");
  arguments.Switch("--no-header", csv.no_header, "CSV fields go by position");
  DeclareFieldFlags(arguments, csv);
}

void DeclareRetain(Arguments& arguments, std::optional<Duration>& retain) {
  arguments.Time("--retain", retain,
                 "How long replaced files are kept for undo (default: the table's, else 24h)");
}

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
      .Number("files_added", summary.files_added)
      .Number("files_removed", summary.files_removed)
      .Number("files_retained", summary.files_retained)
      .Number("bytes_added", summary.bytes_added)
      .Number("commit", summary.commit)
      .Number("commit_ms", summary.commit_time.count())
      .Counts("unknown_fields", summary.unknown_fields)
      .Flag("dry_run", invocation.context.dry_run);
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
