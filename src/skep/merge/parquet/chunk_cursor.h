#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "skep/merge/parquet/source.h"

namespace parquet {
class ColumnDescriptor;
class ColumnReader;
}  // namespace parquet

namespace skep::parquet_merge {

// Some values of a column, as they are stored.
struct Batch {
  // The bytes of a value, without any length.
  std::string_view Value(std::int64_t index) const;
  // How many begin in it.
  std::int64_t CountRows() const;
  // Splits off that many levels, and their values.
  Batch TakeFront(std::int64_t wanted);

  const parquet::ColumnDescriptor* column = nullptr;
  std::int64_t levels = 0;
  const std::int16_t* definitions = nullptr;  // Null where the column has none, like the next.
  const std::int16_t* repetitions = nullptr;
  std::int64_t count = 0;
  const std::byte* values = nullptr;  // Of the library's type for the column.
};

// Decodes a column chunk from front to back, and checks it against the footer.
class ChunkCursor {
 public:
  // `source` must be prepared to decode, and outlive the cursor.
  ChunkCursor(Source& source, const RowGroup& group, int column);

  // Passes on the next `rows` rows. A batch is valid during its call. What `use` throws passes.
  Result<void> Take(std::int64_t rows, const std::function<void(const Batch&)>& use);
  // Before Take: the whole chunk, if that is one batch, and else null. It is valid until Take.
  Result<const Batch*> PeekWhole();

 private:
  // Leaves `unused_` empty at the end of the chunk.
  Result<void> Refill();

  Source& source_;
  int column_;
  Range pages_;
  int codec_;
  std::int64_t rows_left_;
  std::int64_t levels_left_;
  std::int64_t batch_levels_;
  bool started_ = false;

  std::shared_ptr<parquet::ColumnReader> reader_;
  std::unique_ptr<std::int16_t[]> levels_;
  std::unique_ptr<std::byte[]> values_;
  Batch unused_;
};

}  // namespace skep::parquet_merge
