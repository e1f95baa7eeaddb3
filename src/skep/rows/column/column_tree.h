#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "skep/rows/column/column_builder.h"
#include "skep/rows/column/field_index.h"
#include "skep/rows/column/type_names.h"
#include "skep/rows/rows.h"

namespace skep {

// A column with what reading JSON into it needs, and the same for the columns inside it.
struct ColumnTree {
  // The row's own struct has the empty name. `names` must outlive this.
  ColumnTree(ColumnBuilder& column, const TypeNames& names, std::string dotted_name);

  // For the row's struct. Called once, last.
  DecodedRows Finish(std::shared_ptr<arrow::Schema> schema) const;

  ColumnBuilder* builder;
  TypeKind kind;
  std::int64_t item_weight;
  std::string name;
  bool is_data = false;                  // One of the table's data columns, filled from the record.
  FieldIndex::Key* filled_by = nullptr;  // In the object being read. Null to await a better key.
  std::vector<ColumnTree> children;
  std::unique_ptr<FieldIndex> fields;  // Of a struct, or of a map's {"key", "value"} entries.
};

// Whether two of a column's values, from `begin` on, are equal.
bool HasDuplicates(const ColumnBuilder& column, std::int64_t begin);

}  // namespace skep
