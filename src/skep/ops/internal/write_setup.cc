#include "skep/ops/internal/write_setup.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/commit/publish.h"
#include "skep/commit/sweep.h"
#include "skep/ops/internal/discarding_staging.h"
#include "skep/schema/time.h"
#include "skep/storage/path.h"
#include "skep/table/attach.h"

namespace skep {
namespace {

constexpr std::int64_t kDefaultTargetBytes = 256 * kMiB;
constexpr std::int64_t kLeastMemoryBytes = 32 * kMiB;

std::string Lookup(const Properties& properties, const std::string& key) {
  const auto found = properties.find(key);
  return found == properties.end() ? std::string() : found->second;
}

bool HasTimestamp(const Field& field) {
  return field.type.kind == TypeKind::kTimestamp ||
         std::ranges::any_of(field.type.children, HasTimestamp);
}

std::string ChooseTimeZone(const Context& context, const Table& table,
                           const WriteOptions& options) {
  if (!options.timezone.empty()) return options.timezone;
  const bool matters =
      !options.derive.empty() || std::ranges::any_of(table.definition.columns, HasTimestamp);
  if (const std::string host = HostTimeZoneName(); matters && host != "UTC") {
    context.notify(
        fmt::format("warning: times without an offset are taken as UTC, though this host is in {}; "
                    "pass --timezone to choose",
                    host));
  }
  return "UTC";
}

}  // namespace

Result<WriteSetup> SetUpWrite(const Context& context, const Table& table,
                              const WriteOptions& options, bool has_record_times) {
  if (context.memory_bytes < kLeastMemoryBytes) {
    return Fail(ErrorCode::kUsage, "--memory must be at least " + FormatSize(kLeastMemoryBytes));
  }
  if (!options.input_format.empty() && options.input_format != "json") {
    return Fail(ErrorCode::kUsage,
                "--input-format " + Quote(options.input_format) + " is not supported", "use json");
  }
  if (table.definition.buckets > 0) {
    return Fail(ErrorCode::kRefused,
                table.label() + " is bucketed, and readers would miss rows in files of skep's");
  }
  WriteSetup setup;
  setup.values = {.timezone = ChooseTimeZone(context, table, options),
                  .time_format = options.time_format,
                  .truncate_times = options.truncate_times};
  const PartitionRules rules{
      .fixed = options.partition, .derived = options.derive, .has_record_times = has_record_times};
  SKEP_ASSIGN(auto partitioner, Partitioner::Make(table.definition, rules, setup.values));
  const char* codec_property =
      table.definition.format == FileFormat::kOrc ? "orc.compress" : "parquet.compression";
  setup.writer = {
      .table = table.definition,
      .partitioner = std::move(partitioner),
      .codec = ToLower(options.codec.empty() ? Lookup(table.definition.properties, codec_property)
                                             : options.codec),
      .timezone = setup.values.timezone,
      .target_bytes = options.target_bytes > 0 ? options.target_bytes : kDefaultTargetBytes,
      .memory_bytes = context.memory_bytes};
  DiscardingStaging nowhere;
  ThreadPool no_threads(0);
  SKEP_TRY(TableWriter::Open(setup.writer, nowhere, no_threads));
  return setup;
}

Result<Log> OpenForWriting(const Context& context, const Table& table) {
  SKEP_ASSIGN(Log log, Attach(context, table));
  SKEP_TRY(Settle(log));
  SweepQuietly(log);
  return log;
}

void SweepQuietly(const Log& log) {
  if (const auto swept = Sweep(log); !swept) {
    log.notify("warning: old files were not cleaned up: " + swept.error().message);
  }
}

WriteSummary Summarize(const Table& table, const Entry& entry) {
  WriteSummary summary{.table = table.label(),
                       .rows = entry.rows(),
                       .files_added = std::ssize(entry.added),
                       .files_removed = std::ssize(entry.removed)};
  std::set<std::string> partitions;
  for (const AddedFile& file : entry.added) {
    summary.bytes_added += file.identity.size;
    partitions.insert(ParentOf(file.path));
  }
  partitions.erase("");
  summary.partitions = std::ssize(partitions);
  if (entry.retain > Duration(0)) summary.files_retained = summary.files_removed;
  if (!entry.id.txn.empty()) summary.commit = entry.id.number;
  return summary;
}

void ReportUnknownFields(const Context& context, const UnknownFields& found, UnknownFields& seen) {
  const UnknownFields before = seen;
  MergeUnknownFields(found, seen);
  std::vector<std::string> names;
  for (const auto& [name, count] : seen) {
    if (before.contains(name)) continue;
    names.push_back(
        fmt::format("{} ({})", name.empty() ? "others" : Quote(name), Count(count, "time")));
  }
  if (!names.empty()) {
    context.notify("warning: the table has no column for these fields, which are left out: " +
                   Join(names, ", "));
  }
}

bool ReportNullPartitions(const Context& context, const Entry& entry) {
  std::int64_t rows = 0;
  std::string key;
  for (const AddedFile& file : entry.added) {
    for (const std::string_view name : Split(file.path, '/')) {
      if (const auto segment = ParsePartitionSegment(name); segment && !segment->value) {
        rows += file.rows;
        key = segment->key;
        break;
      }
    }
  }
  if (rows == 0) return false;
  context.notify(fmt::format(
      "warning: {} had no value for the partition key {} and went to {}; --partition or --derive "
      "gives a key its value",
      Count(rows, "row"), key, PartitionSegment(key, std::nullopt)));
  return true;
}

}  // namespace skep
