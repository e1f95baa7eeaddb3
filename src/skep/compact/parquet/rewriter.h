#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "skep/base/thread_pool.h"
#include "skep/compact/parquet/chunk_encoder.h"
#include "skep/compact/parquet/file_builder.h"

namespace skep::parquet_merge {

// Gathers row groups, or splits them, into ones of full size, and encodes those column by column.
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
  // How many full row groups `group` amounts to.
  double Fill(const RowGroup& group) const;

  FileBuilder& output_;
  ThreadPool& pool_;
  std::int64_t memory_bytes_;
  const ParquetCodec* codec_;

  std::vector<Piece> pieces_;
  double fill_ = 0;
};

}  // namespace skep::parquet_merge
