#include "skep/compact/parquet/rewriter.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "skep/base/shared_work.h"
#include "skep/base/units.h"
#include "skep/compact/parquet/field_ids.h"

namespace skep::parquet_merge {
namespace {

constexpr std::int64_t kFullRows = 256 * 1024;
constexpr std::int64_t kFullBytes = 128 * kMiB;
// The footer entries of a chunk, as we and the library hold them.
constexpr std::int64_t kChunkOverheadBytes = 4 * kKiB;
constexpr std::int64_t kFooterCopies = 3;

double Ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

double Rewriter::Fill(const RowGroup& group) const {
  // The input is held, and the output is seldom larger than the input was before compression.
  const std::int64_t memory = group.bytes + group.uncompressed_bytes;
  return std::max(
      {Ratio(group.rows, kFullRows), Ratio(group.bytes, kFullBytes), Ratio(memory, memory_bytes_)});
}

Result<void> Rewriter::Add(std::shared_ptr<Source> source, RowGroup group) {
  const double fill = Fill(group);
  std::int64_t overhead_bytes = kChunkOverheadBytes * std::ssize(group.chunks);
  if (pieces_.empty() || pieces_.back().from->source != source) {
    // A file's bloom filters and footer can be far larger than its pages.
    const std::int64_t held = std::min(source->file().size(), kLargestHeldFile);
    overhead_bytes += std::max<std::int64_t>(held - source->footer().page_bytes, 0) +
                      (kFooterCopies * std::min(std::ssize(source->footer().encoded), kMiB));
  }
  const double overhead = Ratio(overhead_bytes, memory_bytes_);
  if (fill_ + fill + overhead > 1) SKEP_TRY(Flush());

  const auto open = std::make_shared<OpenGroup>(std::move(source), std::move(group));
  open->cursors.resize(open->group.chunks.size());
  std::int64_t rows = open->group.rows;
  for (auto parts = std::min(rows, static_cast<std::int64_t>(std::ceil(fill))); parts > 1;
       --parts) {
    pieces_.push_back({.from = open, .rows = rows / parts, .is_last = false});
    rows -= rows / parts;
    SKEP_TRY(Flush());
  }
  pieces_.push_back({.from = open, .rows = rows});
  fill_ += (fill * Ratio(rows, open->group.rows)) + overhead;
  return {};
}

Result<void> Rewriter::Flush() {
  if (pieces_.empty()) return {};
  const std::vector<Piece> pieces = std::exchange(pieces_, {});
  fill_ = 0;

  // The largest columns start first, so that the threads end together.
  const std::vector<Chunk>& model = pieces.front().from->group.chunks;
  std::vector<int> order(model.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](int column) { return model[column].uncompressed_bytes; });
  std::vector<EncodedChunk> encoded(order.size());
  SKEP_TRY(ShareWork(pool_, order.size(), [&](std::size_t step) -> Result<void> {
    SKEP_ASSIGN(encoded[order[step]], EncodeChunk(pieces, order[step], codec_));
    return {};
  }));

  RowGroup group;
  std::vector<InputFile*> sources;
  for (const Piece& piece : pieces) group.rows += piece.rows;
  for (EncodedChunk& column : encoded) {
    group.uncompressed_bytes += column.chunk.uncompressed_bytes;
    group.chunks.push_back(std::move(column.chunk));
    sources.push_back(column.bytes.get());
  }
  group.entry.Set(group_field::kUncompressedBytes, {group.uncompressed_bytes});
  group.entry.Set(group_field::kRows, {group.rows});
  return output_.Add(std::move(group), sources);
}

}  // namespace skep::parquet_merge
