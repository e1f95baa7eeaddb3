#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "skep/rows/row_slice.h"
#include "skep/schema/type.h"

namespace arrow {
struct ArrayData;
}  // namespace arrow

// Parquet stores each leaf of a nested type as a column of its own: the values that are present,
// and two numbers a position that say where NULLs are and where lists begin.
namespace skep {

using Level = std::uint16_t;

// The way from a table's column down to one leaf, through Arrow's arrays.
struct LeafPath {
  struct Step {
    bool nullable = true;
    Level repetition = 0;  // For a list or a map, the number of lists down to and including it.
    int child = 0;         // The array that the next step is in.
  };

  int column = 0;
  std::vector<Step> steps;  // The last is the leaf.
  TypeKind kind = TypeKind::kString;
};

// In the order of the Parquet schema's columns.
std::vector<LeafPath> LeafPaths(std::span<const Field> columns);

// Neighbouring values of an array, none of them NULL. `begin` includes the array's offset.
struct ValueRun {
  const arrow::ArrayData* array = nullptr;
  std::int64_t begin = 0;
  std::int64_t count = 0;
};

struct ShreddedLeaf {
  std::vector<Level> definitions;
  std::vector<Level> repetitions;  // Empty for a leaf that is in no list.
  std::vector<ValueRun> runs;
};

// The bytes of the leaf's own array in the batch of `rows`.
std::int64_t LeafBytes(const LeafPath& path, const RowSlice& rows);

// Replaces the contents of `leaf`, which then points into `rows`.
void Shred(const LeafPath& path, std::span<const RowSlice> rows, ShreddedLeaf& leaf);

}  // namespace skep
