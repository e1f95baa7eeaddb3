#include "skep/merge/parquet/rewriter.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "skep/base/shared_work.h"
#include "skep/base/units.h"
#include "skep/format/parquet/field_ids.h"

namespace skep::parquet_merge {
namespace {

// What is held of a tiny chunk's footer entry, and its cursor.
constexpr std::int64_t kChunkOverheadBytes = kKiB;
constexpr std::int64_t kFooterCopies = 3;
// Those of a wide table have fewer rows, so that encoding starts sooner and holds less.
constexpr std::int64_t kFullCells = 12'000'000;
constexpr std::int64_t kFullWideRows = 128 * 1024;
// Of the memory, for two row groups at once. The allocator keeps much of the rest.
constexpr double kOverlapMemory = 0.5;

double Ratio(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Result<void> Rewriter::Add(std::shared_ptr<Source> source, RowGroup group) {
  // The input is held, and the output is seldom larger than the input was before compression.
  const double memory = Ratio(group.bytes + group.uncompressed_bytes, memory_bytes_);
  const std::int64_t full_rows =
      std::clamp(kFullCells / std::ssize(group.chunks), kFullWideRows, kFullRows);
  const double fill =
      std::max({Ratio(group.rows, full_rows), Ratio(group.bytes, kFullBytes), memory});
  std::int64_t overhead_bytes = kChunkOverheadBytes * std::ssize(group.chunks);
  if (pieces_.empty() || pieces_.back().from->source != source) {
    // A file's bloom filters and footer can be far larger than its pages.
    const std::int64_t held = std::min(source->file().size(), kLargestHeldFile);
    overhead_bytes += std::max<std::int64_t>(held - source->footer().page_bytes, 0) +
                      (kFooterCopies * std::min(std::ssize(source->footer().encoded), kMiB));
  }
  const double overhead = Ratio(overhead_bytes, memory_bytes_);
  if (fill_ + fill + overhead > 1) SKEP_TRY(StartEncoding(/*more_follows=*/true));

  const auto open = std::make_shared<OpenGroup>(std::move(source), std::move(group));
  open->cursors.resize(open->group.chunks.size());
  std::int64_t rows = open->group.rows;
  for (auto parts = std::clamp<std::int64_t>(std::llround(std::ceil(fill)), 1, rows); parts > 0;
       --parts) {
    pieces_.push_back({.from = open, .rows = rows / parts, .is_last = parts == 1});
    const double share = Ratio(rows / parts, open->group.rows);
    rows -= rows / parts;
    fill_ += (fill * share) + overhead;
    memory_ += (memory * share) + overhead;
    if (encoding_memory_ + memory_ > kOverlapMemory) SKEP_TRY(AwaitEncoding());
    if (parts > 1) SKEP_TRY(StartEncoding(/*more_follows=*/true));
  }
  return {};
}

Result<void> Rewriter::Flush() {
  SKEP_TRY(StartEncoding(/*more_follows=*/false));
  return AwaitEncoding();
}

Result<void> Rewriter::StartEncoding(bool more_follows) {
  if (pieces_.empty()) return {};
  // The pieces of a split row group share their cursors, so two are never encoded at once.
  std::optional<EncodedGroup> before;
  if (encoding_.valid()) {
    SKEP_ASSIGN(before, encoding_.get());
  }
  fill_ = 0;
  encoding_memory_ = std::exchange(memory_, 0);
  const bool overlaps =
      (more_follows || before) && pool_.threads() > 0 && encoding_memory_ <= kOverlapMemory;
  encoding_ = std::async(overlaps ? std::launch::async : std::launch::deferred,
                         [this, pieces = std::exchange(pieces_, {})]() mutable {
                           return Encode(std::exchange(pieces, {}));
                         });
  if (before) SKEP_TRY(std::move(*before).AddTo(output_));
  return overlaps ? Result<void>() : AwaitEncoding();
}

Result<void> Rewriter::AwaitEncoding() {
  if (!encoding_.valid()) return {};
  encoding_memory_ = 0;
  SKEP_ASSIGN(EncodedGroup encoded, encoding_.get());
  return std::move(encoded).AddTo(output_);
}

Result<EncodedGroup> Rewriter::Encode(std::span<const Piece> pieces) const {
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

  std::int64_t rows = 0;
  for (const Piece& piece : pieces) rows += piece.rows;
  return EncodedGroup(std::move(encoded), rows);
}

EncodedGroup::EncodedGroup(std::vector<EncodedChunk> chunks, std::int64_t rows)
    : group{.rows = rows} {
  for (EncodedChunk& column : chunks) {
    group.uncompressed_bytes += column.chunk.uncompressed_bytes;
    group.chunks.push_back(std::move(column.chunk));
    bytes.push_back(std::move(column.bytes));
  }
  group.entry.Set(group_field::kUncompressedBytes, {group.uncompressed_bytes});
  group.entry.Set(group_field::kRows, {group.rows});
}

Result<void> EncodedGroup::AddTo(FileBuilder& output) && {
  std::vector<InputFile*> sources(bytes.size());
  std::ranges::transform(bytes, sources.begin(), &std::unique_ptr<InputFile>::get);
  return output.Add(std::move(group), sources);
}

}  // namespace skep::parquet_merge
