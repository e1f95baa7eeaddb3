#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <vector>

#include "skep/base/thread_pool.h"
#include "skep/base/units.h"
#include "skep/merge/parquet/chunk_encoder.h"
#include "skep/merge/parquet/file_builder.h"

namespace skep::parquet_merge {

inline constexpr std::int64_t kFullRows = 256 * 1024;
inline constexpr std::int64_t kFullBytes = 128 * kMiB;

struct EncodedGroup {
  EncodedGroup() = default;
  EncodedGroup(std::vector<EncodedChunk> chunks, std::int64_t rows);

  Result<void> AddTo(FileBuilder& output) &&;

  RowGroup group;
  std::vector<std::unique_ptr<InputFile>> bytes;  // Of each chunk.
};

// Gathers row groups, or splits them, into ones of full size, and encodes those column by column.
// Where memory allows, one is encoded while the one before is written and the next is gathered.
class Rewriter {
 public:
  // `codec` is null to keep that of the inputs.
  Rewriter(FileBuilder& output, ThreadPool& pool, std::int64_t memory_bytes,
           const ParquetCodec* codec)
      : output_(output), pool_(pool), memory_bytes_(memory_bytes), codec_(codec) {}

  // `source` must be prepared to decode.
  Result<void> Add(std::shared_ptr<Source> source, RowGroup group);
  // Writes the rows that wait.
  Result<void> Flush();

 private:
  // Starts on the rows that are gathered, and writes those before them.
  Result<void> StartEncoding(bool more_follows);
  Result<void> AwaitEncoding();
  Result<EncodedGroup> Encode(std::span<const Piece> pieces) const;

  FileBuilder& output_;
  ThreadPool& pool_;
  std::int64_t memory_bytes_;
  const ParquetCodec* codec_;

  std::vector<Piece> pieces_;
  double fill_ = 0;    // The share of a full row group that `pieces_` are.
  double memory_ = 0;  // The share of the memory that they need.
  double encoding_memory_ = 0;
  std::future<Result<EncodedGroup>>
      encoding_;  // Last, so that it ends before the rest is destroyed.
};

}  // namespace skep::parquet_merge
