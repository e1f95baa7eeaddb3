#include "skep/table/avro_columns.h"

#include <algorithm>

#include <arrow/type.h>

#include "skep/base/text.h"
#include "skep/format/avro/schema.h"
#include "skep/format/avro/table_file.h"
#include "skep/rows/hive_fields.h"
#include "skep/schema/serde.h"
#include "skep/storage/files.h"

namespace skep {
namespace {

constexpr const char* kAvroUrlKey = "avro.schema.url";

std::string AvroSetting(const TableDefinition& definition, std::string_view key) {
  const std::string_view value = FindSerdeSetting(definition, key).value_or("");
  return std::string(value == "none" ? "" : value);
}

Result<std::vector<Field>> ReadAvroColumns(Store& store, TableDefinition& definition) {
  std::string text = AvroSetting(definition, avro::kSchemaKey);
  if (text.empty()) {
    SKEP_ASSIGN(const std::string path, store.Canonical(AvroSetting(definition, kAvroUrlKey)));
    SKEP_ASSIGN(text, ReadFile(store, path));
    definition.properties[avro::kSchemaKey] = text;
  }
  SKEP_ASSIGN(const avro::Schema schema, avro::ParseSchema({&text, 1}));
  return HiveFields(arrow::Schema(schema->type->fields()));
}

}  // namespace

bool HasAvroSchema(const TableDefinition& definition) {
  return definition.format == FileFormat::kAvro && !IsSparkSource(definition) &&
         !(AvroSetting(definition, avro::kSchemaKey).empty() &&
           AvroSetting(definition, kAvroUrlKey).empty());
}

Result<void> TakeAvroColumns(Store& store, Table& table) {
  TableDefinition& definition = table.definition;
  if (!HasAvroSchema(definition)) return {};
  auto columns = ReadAvroColumns(store, definition);
  if (!columns) {
    columns.error().message.insert(0, "cannot read the Avro schema of " + table.label() + ": ");
    return Failure(columns.error());
  }
  definition.columns.clear();
  for (Field& column : *columns) {
    column.name = ToLower(column.name);
    const auto is_it = [&](const Field& key) { return EqualsIgnoreCase(key.name, column.name); };
    if (std::ranges::none_of(definition.partition_keys, is_it))
      definition.columns.push_back(std::move(column));
  }
  return {};
}

}  // namespace skep
