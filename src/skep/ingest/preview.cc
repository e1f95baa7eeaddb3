#include "skep/ingest/preview.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/json/printer.h"
#include "skep/ingest/setup.h"
#include "skep/input/field_union.h"
#include "skep/input/inference.h"
#include "skep/load/new_table.h"
#include "skep/rows/absent_fields.h"
#include "skep/rows/scalar_text.h"
#include "skep/schema/lexer.h"

namespace skep {
namespace {

constexpr Duration kSamplingTime = std::chrono::seconds(10);
constexpr std::int64_t kMostSampleBytes = 16 * kMiB;
constexpr std::size_t kMostRowsOfRecord = 20;

Result<std::string> RowAsJson(const RecordRoute& route, const arrow::RecordBatch& batch,
                              std::int64_t row) {
  SKEP_ASSIGN(const TimeZone zone, TimeZone::Find(route.writer.timezone.name()));
  std::string text = "{";
  for (int i = 0; const Field& column : route.writer.table.columns) {
    if (i > 0) text += ',';
    AppendJsonString(column.name, text);
    text += ':';
    const auto values = batch.column(i++);
    SKEP_ASSIGN(const JsonPrinter print, MakeJsonPrinter(column.type, *values->type(), zone));
    SKEP_TRY(print(*values, row, text));
  }
  return text + "}";
}

Result<std::vector<PreviewedRow>> RowsOf(const RecordRoute& route, RowChunk& record,
                                         WrittenRows& seen) {
  SKEP_ASSIGN(const DecodedRows decoded, record.Decode());
  seen.rows += decoded.batch->num_rows();
  std::erase_if(seen.absent_columns,
                [&](const std::string& column) { return HasFieldFor(decoded, column); });
  SKEP_ASSIGN(const auto partitions, route.writer.partitioner->Split(decoded, record));
  std::vector<PreviewedRow> rows(
      std::clamp<std::size_t>(decoded.batch->num_rows(), 1, kMostRowsOfRecord));
  for (const PartitionRows& partition : partitions) {
    for (const std::int32_t row : partition.rows) {
      if (row >= std::ssize(rows)) break;
      rows[row].partition = partition.path;
      SKEP_ASSIGN(rows[row].values, RowAsJson(route, *decoded.batch, row));
    }
  }
  return rows;
}

std::string SpellColumns(const std::vector<Field>& fields, std::string_view separator) {
  std::vector<std::string> columns;
  columns.reserve(fields.size());
  for (const Field& field : fields)
    columns.push_back(QuoteIdentifier(field.name) + " " + ToString(field.type));
  return Join(columns, separator);
}

}  // namespace

Result<std::vector<MessageBlock>> SampleRecords(Runtime& runtime, RecordSource& source,
                                                std::span<const TopicBounds> topics,
                                                std::span<const OffsetRange> unread,
                                                std::int64_t count) {
  std::vector<OffsetRange> ranges(unread.begin(), unread.end());
  for (const TopicBounds& bounds : topics) {
    if (!unread.empty()) break;
    for (const auto& [partition, end] : bounds.latest) {
      const std::int64_t first =
          std::max(bounds.earliest.at(partition),
                   end - std::max<std::int64_t>(count / std::ssize(bounds.latest), 1));
      if (first < end) ranges.push_back({bounds.info.topic, partition, first, end});
    }
  }
  std::vector<MessageBlock> blocks;
  if (ranges.empty()) return blocks;
  // Offsets without a record may come first.
  constexpr std::int64_t kMostOffsets = 100'000;
  TopicOffsets read;
  TopicOffsets until;
  for (const auto& [topic, partition, from, to] : ranges) {
    read[topic][partition] = from;
    until[topic][partition] = std::min(to, from + kMostOffsets);
  }
  SKEP_TRY(source.Seek(read, until));
  const Duration deadline = runtime.Uptime() + kSamplingTime;
  for (std::int64_t bytes = 0; read != until && (count > 0 || unread.empty()) &&
                               bytes < kMostSampleBytes && runtime.Uptime() < deadline;) {
    SKEP_ASSIGN(Polled polled, source.Poll(Duration(50)));
    for (const auto& [partition, next] : polled.next) read[polled.block.topic][partition] = next;
    bytes += polled.block.size();
    count -= std::ssize(polled.block.messages);
    if (!polled.block.messages.empty()) blocks.push_back(std::move(polled.block));
  }
  return blocks;
}

Result<Preview> PreviewRows(const RecordRoute& route, std::span<const MessageBlock> records,
                            std::int64_t count) {
  SKEP_ASSIGN(const ChunkShaper shape, route.start_shaping());
  Preview preview;
  WrittenRows seen{.absent_columns = route.writer.watched_columns};
  for (const MessageBlock& block : records) {
    const auto apart =
        shape(ReadMessages(block, route.decode, route.writer.record_limit))->TakeApart();
    for (std::int32_t i = 0; std::cmp_less(i, apart->size()) && count > 0; ++i, --count) {
      auto rows = RowsOf(route, *apart->Select(std::span(&i, 1)), seen);
      SKEP_TRY(route.writer.timezone.CheckUses());
      if (rows.Is(ErrorCode::kBadInput)) rows = std::vector<PreviewedRow>{{.fault = rows.error()}};
      SKEP_TRY(rows);
      for (PreviewedRow& row : *rows) {
        row.at = apart->Original(i).at;
        preview.rows.push_back(std::move(row));
      }
    }
  }
  if (seen.has_records() && !route.allow_missing_columns)
    preview.absent_columns = std::move(seen.absent_columns);
  return preview;
}

Result<std::string> ProposeTable(const Context& context, const IngestOptions& options,
                                 const RecordFormat& format,
                                 std::span<const MessageBlock> records) {
  const ValueOptions values = ChooseValues(options.write, {});
  InferredFields fields;
  SKEP_ASSIGN(const auto query, ChooseQuery(context, options, options.write.table, format));
  if (query) {
    SKEP_ASSIGN(fields.columns, query->ResultColumns(values.timezone));
  } else {
    SKEP_ASSIGN(fields.columns, format.FieldsOf(records, values));
  }
  SKEP_ASSIGN(const TableDefinition table, DefineTable(options.write, std::move(fields)));
  const std::string& reference = options.write.table;
  if (reference.contains('/')) {
    return Fail(ErrorCode::kNotFound, "there is no table at " + reference,
                "give a name such as db.table, and --dry-run prints its CREATE TABLE");
  }
  SKEP_ASSIGN(const TableName name, TableName::Parse(reference));
  std::string text = fmt::format("CREATE TABLE {}.{} (\n  {}\n)\n", QuoteIdentifier(name.database),
                                 QuoteIdentifier(name.table), SpellColumns(table.columns, ",\n  "));
  if (!table.partition_keys.empty())
    text += fmt::format("PARTITIONED BY ({})\n", SpellColumns(table.partition_keys, ", "));
  return text + "STORED AS PARQUET;";
}

}  // namespace skep
