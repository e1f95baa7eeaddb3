#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/schema/type.h"

namespace skep {

enum class FileFormat : std::uint8_t { kParquet, kOrc, kText };

// "parquet", "orc" or "text".
std::string_view ToString(FileFormat format);

using Properties = std::map<std::string, std::string>;

// What CREATE TABLE says about a table's files.
struct TableDefinition {
  std::vector<Field> columns;  // Those stored in the files: no partition keys.
  std::vector<Field> partition_keys;
  FileFormat format = FileFormat::kText;
  Properties serde_properties;  // Under Hive's names, such as "field.delim".
  Properties properties;        // TBLPROPERTIES.
  std::vector<std::string> bucket_columns;
  int buckets = 0;

  bool operator==(const TableDefinition&) const = default;
};

// Fails with kBadInput for a table that could not be written and read back: one with no data
// column, a name used twice, or a partition key whose type or name does not suit a directory.
Result<void> Validate(const TableDefinition& definition);

// The stored form, in catalogs and logs: one JSON object. ParseDefinition fails with kCorrupt.
std::string ToJson(const TableDefinition& definition);
Result<TableDefinition> ParseDefinition(std::string_view json);

}  // namespace skep
