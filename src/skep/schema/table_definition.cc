#include "skep/schema/table_definition.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "skep/base/text.h"

namespace skep {
namespace {

using Json = nlohmann::json;

Json FieldsToJson(const std::vector<Field>& fields) {
  Json list = Json::array();
  for (const Field& field : fields) {
    Json entry = {{"name", field.name}, {"type", ToString(field.type)}};
    if (!field.comment.empty()) entry["comment"] = field.comment;
    list.push_back(std::move(entry));
  }
  return list;
}

Json DefinitionToJson(const TableDefinition& definition) {
  Json json = {{"columns", FieldsToJson(definition.columns)},
               {"partition_keys", FieldsToJson(definition.partition_keys)},
               {"format", ToString(definition.format)}};
  if (!definition.serde_properties.empty()) json["serde_properties"] = definition.serde_properties;
  if (!definition.properties.empty()) json["properties"] = definition.properties;
  if (!definition.bucket_columns.empty()) json["bucket_columns"] = definition.bucket_columns;
  if (definition.buckets != 0) json["buckets"] = definition.buckets;
  if (!definition.sort_columns.empty()) json["sorted_by"] = ToString(definition.sort_columns);
  return json;
}

Failure Damaged(std::string_view reason) {
  return Fail(ErrorCode::kCorrupt, fmt::format("cannot read a table's definition: {}", reason));
}

Result<std::vector<Field>> FieldsFromJson(const Json& list) {
  std::vector<Field> fields;
  for (const Json& entry : list.get_ref<const Json::array_t&>()) {
    auto type = ParseType(entry.at("type").get<std::string>());
    if (!type) return Damaged(type.error().message);
    fields.push_back({.name = entry.at("name").get<std::string>(),
                      .type = *std::move(type),
                      .comment = entry.value("comment", "")});
  }
  return fields;
}

// By FileFormat.
constexpr auto kFileFormatNames =
    std::to_array<std::string_view>({"parquet", "orc", "text", "avro", "sequencefile"});

Result<void> ValidateField(const Field& field, std::set<std::string>& names) {
  if (field.name.empty()) return Fail(ErrorCode::kBadInput, "a column has no name");
  if (!names.insert(ToLower(field.name)).second) {
    return Fail(ErrorCode::kBadInput, fmt::format("two columns are named {}", Quote(field.name)),
                "letter case does not count, and a partition key is a column too");
  }
  // A type that was inferred rather than parsed has met none of the parser's limits yet.
  if (const auto type = ParseType(ToString(field.type)); !type) {
    return Fail(ErrorCode::kBadInput,
                fmt::format("column {}: {}", Quote(field.name), type.error().message));
  }
  return {};
}

Result<void> ValidateKey(const Field& key) {
  if (IsNested(key.type) || key.type.kind == TypeKind::kBinary) {
    return Fail(ErrorCode::kBadInput,
                fmt::format("the partition key {} cannot be of type {}", Quote(key.name),
                            ToString(key.type)),
                "its values become directory names: use a string, number, boolean, date or time");
  }
  if (key.name.starts_with('_') || key.name.starts_with('.')) {
    return Fail(ErrorCode::kBadInput,
                fmt::format("the partition key {} would make directories that Hive skips as hidden",
                            Quote(key.name)),
                R"(choose a name that does not start with "_" or ".")");
  }
  return {};
}

}  // namespace

std::string_view ToString(FileFormat format) {
  return kFileFormatNames.at(std::to_underlying(format));
}

std::optional<FileFormat> FileFormatNamed(std::string_view name) {
  const auto* found = std::ranges::find(kFileFormatNames, name);
  if (found == kFileFormatNames.end()) return std::nullopt;
  return static_cast<FileFormat>(found - kFileFormatNames.begin());
}

bool IsSparkSource(const TableDefinition& definition) {
  const auto provider = definition.properties.find("spark.sql.sources.provider");
  return provider != definition.properties.end() && !provider->second.empty() &&
         !EqualsIgnoreCase(provider->second, "hive");
}

Result<void> Validate(const TableDefinition& definition) {
  if (definition.columns.empty()) {
    return Fail(ErrorCode::kBadInput, "a table needs a column that is not a partition key");
  }
  std::set<std::string> names;
  for (const Field& column : definition.columns) SKEP_TRY(ValidateField(column, names));
  std::vector<std::string> bucketing = definition.bucket_columns;
  for (const SortColumn& column : definition.sort_columns) bucketing.push_back(column.name);
  for (const std::string& name : bucketing) {
    if (!names.contains(ToLower(name))) {
      return Fail(ErrorCode::kBadInput,
                  fmt::format("the bucket column {} is not a data column", Quote(name)));
    }
  }
  for (const Field& key : definition.partition_keys) {
    SKEP_TRY(ValidateField(key, names));
    SKEP_TRY(ValidateKey(key));
  }
  try {
    DefinitionToJson(definition).dump();
  } catch (const Json::exception&) {
    return Fail(ErrorCode::kBadInput, "a name, comment or property is not valid UTF-8");
  }
  return {};
}

std::string ToJson(const TableDefinition& definition) {
  return DefinitionToJson(definition).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Result<TableDefinition> ParseDefinition(std::string_view json) {
  try {
    const Json stored = Json::parse(json);
    TableDefinition definition;
    SKEP_ASSIGN(definition.columns, FieldsFromJson(stored.at("columns")));
    SKEP_ASSIGN(definition.partition_keys, FieldsFromJson(stored.at("partition_keys")));
    const std::string name = stored.at("format");
    const auto format = FileFormatNamed(name);
    if (!format) return Damaged("unknown format " + Quote(name));
    definition.format = *format;
    definition.serde_properties = stored.value("serde_properties", Properties());
    definition.properties = stored.value("properties", Properties());
    definition.bucket_columns = stored.value("bucket_columns", std::vector<std::string>());
    definition.buckets = stored.value("buckets", 0);
    auto order = ParseRowOrder(stored.value("sorted_by", ""));
    if (!order) return Damaged(order.error().message);
    definition.sort_columns = *std::move(order);
    return definition;
  } catch (const Json::exception& exception) {
    return Damaged(exception.what());
  }
}

}  // namespace skep
