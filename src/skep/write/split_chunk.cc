#include "skep/write/split_chunk.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <arrow/array/array_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>

#include "skep/format/arrow_status.h"

namespace skep {
namespace {

arrow::Result<std::shared_ptr<arrow::RecordBatch>> Arrange(const arrow::RecordBatch& batch,
                                                           int columns,
                                                           std::vector<std::int32_t> order) {
  std::vector<int> kept(columns);
  std::ranges::iota(kept, 0);
  ARROW_ASSIGN_OR_RAISE(auto selected, batch.SelectColumns(kept));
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

}  // namespace

Result<SplitChunk> DecodeAndSplit(RowChunk& chunk, const Partitioner& partitioner,
                                  FileTargets& targets, int columns, const MemoryMeter& meter) {
  SKEP_ASSIGN(DecodedRows decoded, chunk.Decode());
  SplitChunk split{.rows = decoded.batch->num_rows(), .unknown_fields = decoded.unknown_fields};
  if (split.rows == 0) return split;
  SKEP_TRY(targets.usual().format.CheckRows(*decoded.batch, chunk));

  SKEP_ASSIGN(std::vector<PartitionRows> partitions, partitioner.Split(decoded, chunk));
  std::erase_if(partitions, [](const PartitionRows& partition) { return partition.rows.empty(); });
  for (const PartitionRows& partition : partitions) {
    SKEP_ASSIGN(const FileTarget* const target, targets.Of(partition.path));
    if (target == &targets.usual()) continue;
    SKEP_ASSIGN(const auto own, FromArrow(Arrange(*decoded.batch, columns, partition.rows),
                                          ErrorCode::kIo, "cannot sort rows into partitions"));
    SKEP_TRY(target->format.CheckRows(*own, Excerpt(chunk, partition.rows)));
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
