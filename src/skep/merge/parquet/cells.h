#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "skep/merge/parquet/chunk_cursor.h"
#include "skep/merge/sort/row_block.h"
#include "skep/rows/column/byte_buffer.h"

// A row's body for sorting is a cell for each of the file's columns. An entry is a definition level
// of one byte and, at the highest level, the value as it is stored; bytes have their length before
// them. A cell is one entry. In a repeated column it is a zero after any number of them, which each
// follow their repetition level plus one.
namespace skep::parquet_merge {

inline constexpr int kHighestCellLevel = 254;

// Collects one column's cells for some rows.
class CellColumn {
 public:
  void Clear();
  void Add(const Batch& batch);
  // After the last batch of those rows.
  void End();

  std::string_view cell(std::size_t row) const {
    return bytes_.view().substr(starts_[row], starts_[row + 1] - starts_[row]);
  }

 private:
  template <typename Tag>
  void AddTyped(const Batch& batch);

  ByteBuffer bytes_;
  std::vector<std::size_t> starts_;
  bool is_repeated_ = false;
};

// Adds the value of a cell that is not repeated to a key. Null for a type that has no order.
using CellKey = std::function<void(std::string_view cell, sorting::KeyWriter& key)>;
CellKey MakeCellKey(const parquet::ColumnDescriptor& column);

// Passes on the cells at `cursors`, and moves those past them. A batch is valid during its call,
// but its bytes stay where the rows are.
void TakeCells(const parquet::ColumnDescriptor& column, std::span<const char*> cursors,
               const std::function<void(const Batch&)>& use);

}  // namespace skep::parquet_merge
