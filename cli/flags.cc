#include "flags.h"

#include "text_file.h"

#include <charconv>
#include <cmath>

#include "skep/base/text.h"

namespace skep::cli {
namespace {

Result<void> ParsePercent(std::string_view text, std::optional<double>& share) {
  double percent = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), percent);
  if (error != std::errc() || text.substr(rest - text.data()) != "%" || std::isnan(percent) ||
      percent < 0 || percent > 100)
    return Fail(ErrorCode::kUsage, Quote(text) + " is not a percentage; try 0.5%");
  share = percent / 100;
  return {};
}

}  // namespace

void DeclareTable(Arguments& arguments, std::string& table) {
  arguments.Text("TABLE", "", table, "db.table, or a location if it has a slash");
}

void DeclareWriteFlags(Arguments& arguments, WriteOptions& options) {
  arguments.List("--derive", "KEY=TEMPLATE", options.derive,
                 "A key computed from a time, as in 'dt={ts:yyyy-MM-dd}'");
  arguments.Text("--timezone", "ZONE", options.timezone,
                 "For times without an offset, and for --derive (default: the table's)");
  arguments.Each("--time-format", "[COLUMN=]FORMAT", options.time_format,
                 "A pattern, or epoch_s, epoch_ms, epoch_us, epoch_ns or epoch_day");
  DeclareTruncateTimes(arguments, options.truncate_times);
  arguments.Each("--null-text", "TEXT", options.null_text,
                 "A value that means NULL; may be given several times");
  arguments.Size("--target-size", options.target_bytes, "Size of output files (default: 256MiB)");
  arguments.Text("--codec", "NAME", options.codec, "Compression (default: the table's)");
  arguments.Choice("--bad-records", options.bad_records,
                   {{"stop", BadRecords::kStop}, {"reject", BadRecords::kReject}},
                   "reject sets them aside, for `skep cat --rejects` (default: stop)");
  arguments.Parsed(
      "--max-reject-rate", "PERCENT", "Stop if more records than this are bad (default: 10%)",
      [&options](const std::string& text) { return ParsePercent(text, options.max_reject_rate); });
  DeclareNotBucketed(arguments, options.not_bucketed);
  const auto take_query = [&options](std::string text) -> Result<void> {
    if (!options.query.empty())
      return Fail(ErrorCode::kUsage, "give one of --query and --query-file");
    if (Trim(text).empty()) return Fail(ErrorCode::kUsage, "the query is empty");
    options.query = std::move(text);
    return {};
  };
  arguments.Parsed("--query", "SQL", "Make the rows with a SELECT ... FROM input", take_query);
  arguments.Parsed("--query-file", "FILE", "The same, from a file",
                   [take_query](const std::string& path) -> Result<void> {
                     SKEP_ASSIGN(std::string text, ReadTextFile(path));
                     return take_query(std::move(text));
                   });
  arguments.NonEmpty("--input-columns", "'NAME TYPE,...'", options.input_columns,
                     "The columns of the query's input (default: its schema's, else `value`)");
}

void DeclareFieldFlags(Arguments& arguments, CsvOptions& csv) {
  arguments.Text("--quote", "CHARACTER|none", csv.quote,
                 "Around CSV fields (default: as the file shows)");
  arguments.Text("--escape", "CHARACTER|none", csv.escape,
                 "Before a quote within quotes; Spark writes '\\' (default: as the file shows)");
  arguments.Text("--decimal-mark", "CHARACTER", csv.decimal_mark,
                 "A point or a comma, in CSV numbers");
}

void DeclareEnvelopeFlags(Arguments& arguments, std::string& envelope, std::string& source_table,
                          std::string& decimal_format) {
  arguments.Text("--envelope", "NAME", envelope,
                 "The rows are wrapped by connect, debezium, canal or maxwell");
  arguments.Text("--source-table", "NAMES", source_table,
                 "Load only these tables' changes, as in shop.orders or 'orders_*'");
  arguments.Text("--decimal-format", "base64|text", decimal_format,
                 "How JSON without a schema spells decimals");
}

void DeclareRoot(Arguments& arguments, std::string& root) {
  arguments.NonEmpty("--root", "PATH", root, "Take the row from this object within the record");
}

void DeclareTruncateTimes(Arguments& arguments, bool& truncate_times) {
  arguments.Switch("--truncate-times", truncate_times,
                   "Drop digits beyond a microsecond instead of stopping");
}

void DeclareNotBucketed(Arguments& arguments, bool& not_bucketed) {
  arguments.Switch("--not-bucketed", not_bucketed,
                   "Say once that files named like 000000_0 are not Hive's buckets");
}

void DeclareScopeFlags(Arguments& arguments, std::string& where, std::optional<Duration>& min_age,
                       std::int64_t& target_bytes) {
  arguments.Text("--where", "CONDITION", where, "Which partitions, as in 'dt>=2026-01-01'");
  arguments.Time("--min-age", min_age,
                 "Leave out younger files (default: 10m for text that may be open)");
  arguments.Size("--target-size", target_bytes,
                 "Size of merged files; those under 75% of it are small (default: 256MiB)");
}

void DeclareMergeFlags(Arguments& arguments, CompactTablesOptions& options) {
  CompactOptions& each = options.each;
  DeclareScopeFlags(arguments, each.where, each.min_age, each.target_bytes);
  arguments.Switch("--verify", each.verify,
                   "Compare all values before each commit, not only the row count");
  DeclareRetain(arguments, each.retain);
  arguments.Size("--rate", options.bytes_per_second, "Merge at most so many bytes a second");
}

void DeclareLoadArguments(Arguments& arguments, AppendOptions& options) {
  DeclareTable(arguments, options.write.table);
  arguments.List("INPUT", "", options.inputs, "Files, directories, tables, or - for standard input",
                 /*optional=*/true);
  arguments.NonEmpty("--run", "COMMAND", options.input.run,
                     "Read this command's output, and commit only if it exits with 0");
  arguments.Switch("--adopt", options.adopt, "Move the input files into the table as they are");
  arguments.NonEmpty("--idempotency-key", "KEY", options.idempotency_key,
                     "A retry with the same key does nothing");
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
  DeclareEnvelopeFlags(arguments, options.input.envelope, options.input.source_table,
                       options.input.decimal_format);
  arguments.Switch("--allow-missing-columns", options.input.allow_missing_columns,
                   "Store NULL for a named field that no record has, or a column that an "
                   "overwrite's input lacks");
  DeclareRoot(arguments, options.input.root);
  arguments.List("--column", "NAME=SOURCE", options.input.column,
                 "Fill a column from a path such as payload.userId, or from @op or @change_time");
}

void DeclareRetain(Arguments& arguments, std::optional<Duration>& retain) {
  arguments.Time("--retain", retain,
                 "How long replaced files are kept for undo (default: the table's, else 24h)");
}

void KafkaSettingFlags::Declare(Arguments& arguments) {
  arguments.List("-X", "KEY=VALUE", given_, "A librdkafka setting");
  arguments.Text("-F", "FILE", file_, "A file of librdkafka settings, one a line");
}

Result<std::vector<std::string>> KafkaSettingFlags::Read() const {
  std::vector<std::string> settings;
  if (!file_.empty()) {
    SKEP_ASSIGN(const std::string text, ReadTextFile(file_));
    for (std::string_view line : Split(text, '\n')) {
      line = Trim(line);
      if (!line.empty() && !line.starts_with('#')) settings.emplace_back(line);
    }
  }
  settings.append_range(given_);
  return settings;
}

}  // namespace skep::cli
