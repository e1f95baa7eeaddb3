#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/schema/row_order.h"
#include "skep/schema/type.h"

namespace skep {

// Text is lines, in whichever syntax schema/serde.h finds for them.
enum class FileFormat : std::uint8_t { kParquet, kOrc, kText, kAvro, kSequence };

// "parquet", "orc", "text", "avro" or "sequencefile".
std::string_view ToString(FileFormat format);
std::optional<FileFormat> FileFormatNamed(std::string_view name);

// These end in a footer, which has their row count and shows that their writer has finished.
inline bool IsColumnar(FileFormat format) {
  return format == FileFormat::kParquet || format == FileFormat::kOrc;
}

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
  RowOrder sort_columns;  // SORTED BY.

  bool operator==(const TableDefinition&) const = default;
};

// Whether Spark made it with USING, and so reads it by rules of its own.
bool IsSparkSource(const TableDefinition& definition);

// Fails with kBadInput for a table that could not be written and read back: one with no data
// column, a name used twice, or a partition key whose type or name does not suit a directory.
Result<void> Validate(const TableDefinition& definition);

// The stored form, in catalogs and logs: one JSON object. ParseDefinition fails with kCorrupt.
std::string ToJson(const TableDefinition& definition);
Result<TableDefinition> ParseDefinition(std::string_view json);

}  // namespace skep
