#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/rows/row_slice.h"
#include "skep/rows/rows.h"
#include "skep/write/file_targets.h"
#include "skep/write/held_rows.h"
#include "skep/write/partitioner.h"
#include "skep/write/table_writer.h"

namespace skep {

struct Reject {
  RawRecord record;
  Error error;
};

struct SplitChunk {
  struct Piece {
    std::string partition;
    RowSlice rows;
  };

  std::int64_t rows = 0;   // As decoded.
  std::int64_t bytes = 0;  // Of the one batch that the pieces share.
  std::vector<Piece> pieces;
  UnknownFields unknown_fields;
  std::vector<std::string> found_columns;  // Of the watched ones.
  UnevenRecords uneven;
  std::vector<Reject> rejects;
  EventTimes event_times;
};

// Decodes `chunk`, keeps the table's `columns`, checks that their files can hold them, and
// brings each partition's rows together.
Result<SplitChunk> DecodeAndSplit(RowChunk& chunk, const WriterOptions& options,
                                  const std::shared_ptr<arrow::Schema>& columns,
                                  FileTargets& targets, const MemoryMeter& meter);

}  // namespace skep
