#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/rows/row_paths.h"
#include "skep/schema/type.h"

namespace arrow {
class RecordBatch;
class Schema;
}  // namespace arrow

// Debezium's flattening transform marks a change with a field of the row, in any format. If no
// column keeps the mark, an update or a delete would pass for a new row.
namespace skep {

// Whether the input's field `name` is such a mark, and none of the `kept` fields is one.
bool IsLostMark(std::string_view name, std::span<const Field> kept);
// Fails with kBadInput if this value of a mark stands for an update or a delete.
Result<void> CheckMark(std::string_view name, std::string_view value);

struct MarkPlace {
  std::string name;
  std::vector<int> fields;  // The position of a column, and of a field in each struct from there.
};

// The same two for batches, whose records have their rows at `root`. A mark counts there and at the
// top.
std::vector<MarkPlace> FindLostMarks(const arrow::Schema& schema, std::span<const Field> kept,
                                     const RecordPath& root = {});
Result<void> CheckMarks(const arrow::RecordBatch& batch, std::span<const MarkPlace> marks,
                        std::int64_t row);

}  // namespace skep
