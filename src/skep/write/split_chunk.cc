#include "skep/write/split_chunk.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <arrow/array/array_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>

#include "skep/rows/absent_fields.h"
#include "skep/rows/arrow_status.h"
#include "skep/write/event_clock.h"

namespace skep {
namespace {

arrow::Result<std::shared_ptr<arrow::RecordBatch>> Arrange(
    const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& columns,
    std::vector<std::int32_t> order) {
  auto selected = arrow::RecordBatch::Make(
      columns, batch.num_rows(),
      arrow::ArrayDataVector(std::from_range,
                             batch.column_data() | std::views::take(columns->num_fields())));
  const std::int64_t rows = std::ssize(order);
  if (rows == batch.num_rows() && std::ranges::is_sorted(order)) return selected;
  const auto indices =
      std::make_shared<arrow::Int32Array>(rows, arrow::Buffer::FromVector(std::move(order)));
  ARROW_ASSIGN_OR_RAISE(const auto taken, arrow::compute::Take(selected, indices));
  return taken.record_batch();
}

// Some rows of a chunk that has been decoded.
class Excerpt final : public RowChunk {
 public:
  Excerpt(const RowChunk& whole, const std::vector<std::int32_t>& rows)
      : whole_(whole), rows_(rows) {}

  std::int64_t bytes() const override { return 0; }
  Result<DecodedRows> Decode() override {
    return Fail(ErrorCode::kUsage, "a chunk is decoded once");
  }
  std::string Locate(std::int64_t row) const override { return whole_.Locate(rows_[row]); }

 private:
  const RowChunk& whole_;
  const std::vector<std::int32_t>& rows_;
};

Result<void> CheckRows(const arrow::RecordBatch& batch,
                       const std::shared_ptr<arrow::Schema>& columns, const RowChunk& chunk,
                       std::span<const PartitionRows> partitions, FileTargets& targets) {
  std::vector<const FileTarget*> chosen;
  for (const PartitionRows& partition : partitions) {
    SKEP_ASSIGN(chosen.emplace_back(), targets.Of(partition.path));
  }
  if (std::ranges::all_of(chosen,
                          [&](const FileTarget* target) { return target == &targets.usual(); }))
    return targets.usual().format.CheckRows(batch, chunk);
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    SKEP_ASSIGN(const auto own, FromArrow(Arrange(batch, columns, partitions[i].rows),
                                          ErrorCode::kIo, "cannot sort rows into partitions"));
    SKEP_TRY(chosen[i]->format.CheckRows(*own, Excerpt(chunk, partitions[i].rows)));
  }
  return {};
}

Result<EventTimes> ReadEventTimes(const EventClock& clock, Time horizon, const DecodedRows& decoded,
                                  const RowChunk& chunk,
                                  std::span<const PartitionRows> partitions) {
  SKEP_ASSIGN(const auto times, clock.Read(decoded, chunk));
  EventTimes found;
  for (const PartitionRows& partition : partitions) {
    if (const auto& time = times[partition.rows.front()])
      found.ends[partition.path] = clock.EndOfPeriod(*time);
  }
  auto& latest = found.latest[decoded.topic];
  for (std::size_t row = 0; row < decoded.origins.size(); ++row) {
    const std::optional<Time>& time = times[row];
    if (!time) continue;
    Time& known = latest[decoded.origins[row].partition];
    if (*time <= horizon) known = std::max(known, *time);
  }
  return found;
}

}  // namespace

Result<SplitChunk> DecodeAndSplit(RowChunk& chunk, const WriterOptions& options,
                                  const std::shared_ptr<arrow::Schema>& columns,
                                  FileTargets& targets, const MemoryMeter& meter) {
  const Partitioner& partitioner = *options.partitioner;
  SKEP_ASSIGN(DecodedRows decoded, chunk.Decode());
  SplitChunk split{.rows = decoded.batch->num_rows(),
                   .unknown_fields = decoded.unknown_fields,
                   .uneven = decoded.sources.uneven()};
  for (const std::string& column : options.watched_columns) {
    if (HasFieldFor(decoded, column)) split.found_columns.push_back(column);
  }
  if (split.rows == 0) return split;
  SKEP_TRY(options.record_limit.CheckRows(*decoded.batch, chunk));

  SKEP_ASSIGN(std::vector<PartitionRows> partitions, partitioner.Split(decoded, chunk));
  std::erase_if(partitions, [](const PartitionRows& partition) { return partition.rows.empty(); });
  SKEP_TRY(CheckRows(*decoded.batch, columns, chunk, partitions, targets));
  if (options.reads_event_times) {
    SKEP_ASSIGN(split.event_times, ReadEventTimes(*partitioner.clock(), options.event_horizon,
                                                  decoded, chunk, partitions));
  }
  // Input that is already grouped by partition then needs no copy.
  std::ranges::sort(partitions, {}, [](const PartitionRows& each) { return each.rows.front(); });
  std::vector<std::int32_t> order;
  order.reserve(split.rows);
  for (const PartitionRows& partition : partitions) order.append_range(partition.rows);

  SKEP_ASSIGN(auto batch, FromArrow(Arrange(*decoded.batch, columns, std::move(order)),
                                    ErrorCode::kIo, "cannot sort rows into partitions"));
  const RowSlice whole = meter.Hold(std::move(batch), std::ssize(partitions));
  split.bytes = whole.bytes;
  split.pieces.reserve(partitions.size());
  std::int64_t offset = 0;
  for (PartitionRows& partition : partitions) {
    const std::int64_t rows = std::ssize(partition.rows);
    split.pieces.push_back(
        {std::move(partition.path), {whole.batch, offset, rows, whole.bytes * rows / whole.rows}});
    offset += rows;
  }
  return split;
}

}  // namespace skep
