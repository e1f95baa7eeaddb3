#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "skep/merge/parquet/chunk_writer.h"

namespace skep::parquet_merge {

// A row group that is being rewritten.
struct OpenGroup {
  std::shared_ptr<Source> source;
  RowGroup group;
  std::vector<std::unique_ptr<ChunkCursor>> cursors;  // By column; only of those half read.
};

// The next rows of a row group.
struct Piece {
  std::shared_ptr<OpenGroup> from;
  std::int64_t rows = 0;
  bool is_last = true;
};

// Makes one chunk of one column of `pieces`. `codec` is null to keep theirs. Different columns may
// be encoded at once.
Result<EncodedChunk> EncodeChunk(std::span<const Piece> pieces, int column,
                                 const ParquetCodec* codec);

}  // namespace skep::parquet_merge
