#include "skep/format/avro/table_file.h"

#include <map>
#include <optional>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "skep/base/text.h"
#include "skep/format/avro/container.h"
#include "skep/format/compression/stream.h"
#include "skep/format/conventions.h"
#include "skep/format/hybrid_values.h"
#include "skep/schema/serde.h"

namespace skep::avro {
namespace {

// By their dotted names: whether a reader finds a value for them in a file that lacks them.
using SchemaFields = std::map<std::string, bool>;

void ListFields(const nlohmann::json& type, const std::string& prefix, int depth,
                SchemaFields& fields) {
  if (!type.is_structured() || depth > 4 * kMaxTypeDepth) return;
  if (type.is_array() || !type.contains("fields")) {
    for (const auto& inner : type) ListFields(inner, prefix, depth + 1, fields);
    return;
  }
  for (const auto& field : type["fields"]) {
    if (!field.is_object() || !field.contains("type") || !field.value("name", type).is_string())
      continue;
    const std::string name = prefix + ToLower(field["name"].get<std::string>());
    fields[name] = field.contains("aliases") || !field.value("default", nlohmann::json()).is_null();
    ListFields(field["type"], name + ".", depth + 1, fields);
  }
}

SchemaFields FieldsOf(std::string_view schema) {
  SchemaFields fields;
  ListFields(nlohmann::json::parse(schema, nullptr, /*allow_exceptions=*/false), "", 0, fields);
  return fields;
}

Result<void> CheckNoFieldIsMadeUp(const TableDefinition& table, const std::string& stored_schema,
                                  const std::string& path) {
  const auto wanted = IsSparkSource(table) ? FindSparkOption(table, "avroSchema")
                                           : FindSerdeSetting(table, kSchemaKey);
  if (!wanted) return {};
  const SchemaFields stored = FieldsOf(stored_schema);
  for (const auto& [name, is_made_up] : FieldsOf(*wanted)) {
    if (!is_made_up || stored.contains(name)) continue;
    return Fail(ErrorCode::kRefused,
                fmt::format("{} lacks the field {}, for which the table's schema has a default or "
                            "an alias; skep applies neither",
                            path, Quote(name)),
                "read the table with its own engine");
  }
  return {};
}

// Nothing if its days are those of the Gregorian calendar.
std::optional<JulianUse> FindJulianUse(const Metadata& metadata, const TableDefinition& table) {
  const auto find = [&](const char* key) {
    const auto found = metadata.find(key);
    return found != metadata.end() ? found->second : "";
  };
  const bool is_hives = table.serde_properties.contains(kSerdeKey);
  if (const std::string proleptic = find("writer.proleptic"); is_hives || !proleptic.empty())
    return proleptic == "true" ? std::nullopt
                               : std::optional(JulianUse{.zone = find("writer.time.zone")});
  const std::string version = find("org.apache.spark.version");
  if (!metadata.contains("org.apache.spark.legacyDateTime") &&
      (version.empty() || version >= "3.0.0"))
    return std::nullopt;
  return JulianUse{.zone = find("org.apache.spark.timeZone")};
}

class HybridRecords final : public BatchReader {
 public:
  HybridRecords(std::unique_ptr<BatchReader> records, StoredTime times)
      : records_(std::move(records)), times_(std::move(times)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return records_->schema(); }

  Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    SKEP_ASSIGN(auto batch, records_->Next());
    if (!batch) return batch;
    for (const auto& column : batch->column_data()) LeaveHybridCalendar(*column, times_);
    return batch;
  }

 private:
  std::unique_ptr<BatchReader> records_;
  StoredTime times_;
};

}  // namespace

Result<std::unique_ptr<BatchReader>> OpenTableFile(std::unique_ptr<InputFile> file,
                                                   const std::string& path,
                                                   const TableDefinition& table,
                                                   const TimeZone& zone) {
  Metadata metadata;
  SKEP_ASSIGN(auto records, OpenContainer(ReadInOrder(std::move(file)), path, &metadata));
  SKEP_TRY(CheckNoFieldIsMadeUp(table, metadata["avro.schema"], path));
  const auto julian = FindJulianUse(metadata, table);
  if (!julian) return records;
  return std::make_unique<HybridRecords>(std::move(records), julian->Times(zone));
}

}  // namespace skep::avro
