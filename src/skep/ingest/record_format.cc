#include "skep/ingest/record_format.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/csv/decoder.h"
#include "skep/format/envelope/kafka_columns.h"
#include "skep/format/json/decoder.h"
#include "skep/format/text/messages.h"
#include "skep/ingest/schema_registry.h"
#include "skep/schema/table_definition.h"

namespace skep {
namespace {

const Field* FindField(const std::vector<Field>& fields, const std::string& name) {
  const auto found = std::ranges::find_if(
      fields, [&](const Field& field) { return EqualsIgnoreCase(field.name, name); });
  return found == fields.end() ? nullptr : &*found;
}

Result<avro::SchemaFinder> FixedSchema(const std::string& text) {
  auto schema = avro::ParseSchema(std::span(&text, 1));
  if (!schema) return Fail(ErrorCode::kUsage, "--avro-schema: " + schema.error().message);
  return [schema](const std::string&, std::string_view&) { return schema; };
}

}  // namespace

Result<RecordFormat> RecordFormat::Make(const std::string& input_format, RecordOptions options,
                                        const std::vector<std::string>& positions,
                                        std::shared_ptr<Runtime> runtime) {
  RecordFormat format;
  format.options_ = std::move(options);
  SKEP_TRY(format.Choose(ToLower(input_format)));
  std::vector<std::string>& fields = format.options_.fields;
  SKEP_ASSIGN(format.shape_,
              RecordShape::Parse(format.options_.envelope, format.options_.source_table,
                                 format.options_.decimal_format, format.options_.column));
  std::set<std::string> seen;
  for (const std::string& name : fields) {
    if (name.empty() || format.IsFromKafka(name) || !seen.insert(ToLower(name)).second) {
      return Fail(ErrorCode::kUsage, "--fields: " + Quote(name) + " is empty, or is given twice",
                  "a field that the table has no column for needs a name too");
    }
  }
  if (fields.empty()) {
    fields = positions;
    std::erase_if(fields, [&](const std::string& name) { return format.IsFromKafka(name); });
  }
  if (!format.options_.schema_registry.empty()) {
    SKEP_ASSIGN(format.find_schema_,
                OpenSchemaRegistry(format.options_.schema_registry, std::move(runtime)));
  } else if (format.kind_ == Kind::kAvro) {
    SKEP_ASSIGN(format.find_schema_, FixedSchema(format.options_.avro_schema));
  }
  return format;
}

Result<void> RecordFormat::Choose(const std::string& input_format) {
  const int schemas =
      (options_.schema_registry.empty() ? 0 : 1) + (options_.avro_schema.empty() ? 0 : 1);
  CsvOptions& csv = options_.csv;
  const std::string_view csv_flag = options_.fields.empty() ? csv.AnyFlag() : "--fields";
  if (input_format == "avro" || (input_format.empty() && schemas > 0)) {
    kind_ = Kind::kAvro;
  } else if (input_format == "csv" || input_format == "tsv") {
    kind_ = Kind::kCsv;
    if (csv.delimiter.empty()) csv.delimiter = input_format == "csv" ? "," : "\t";
  } else if (input_format == "text") {
    kind_ = Kind::kText;
  } else if (!input_format.empty() && input_format != "json") {
    return Fail(ErrorCode::kUsage, "ingest cannot read --input-format " + Quote(input_format),
                "use json, csv, tsv, text or avro");
  }
  if (schemas != (kind_ == Kind::kAvro ? 1 : 0)) {
    return Fail(ErrorCode::kUsage,
                "Avro records, and only they, need one of --schema-registry and --avro-schema");
  }
  if (!csv_flag.empty() && kind_ != Kind::kCsv && kind_ != Kind::kText) {
    return Fail(ErrorCode::kUsage, fmt::format("{} is for delimited records", csv_flag),
                "add --input-format csv, tsv or text");
  }
  if (!options_.envelope.empty() && kind_ != Kind::kJson && kind_ != Kind::kAvro)
    return Fail(ErrorCode::kUsage, "--envelope is for JSON and Avro records");
  if (!options_.decimal_format.empty() && kind_ != Kind::kJson)
    return Fail(ErrorCode::kUsage, "--decimal-format is for JSON records");
  CsvOptions beyond_text = csv;
  beyond_text.delimiter.clear();
  if (kind_ == Kind::kText && !beyond_text.AnyFlag().empty()) {
    return Fail(ErrorCode::kUsage, fmt::format("{} is not for Hive's text", beyond_text.AnyFlag()),
                "leave it out, or pass --input-format csv with a --delimiter");
  }
  return {};
}

bool RecordFormat::uses_keys() const {
  return std::ranges::contains(shape_.rules, ColumnRule::Source::kKey, &ColumnRule::source);
}

bool RecordFormat::IsFromKafka(const std::string& name) const {
  const ColumnRule* const rule = shape_.RuleOf(name);
  return rule != nullptr && rule->is_kafkas();
}

Result<std::vector<Field>> RecordFormat::FieldsOfValue(const std::vector<Field>& fields,
                                                       std::size_t stored) const {
  std::vector<Field> wanted;
  if (kind_ == Kind::kJson || kind_ == Kind::kAvro) {
    wanted = fields;
    std::erase_if(wanted, [&](const Field& field) { return IsFromKafka(field.name); });
    return wanted;
  }
  for (const std::string& name : options_.fields) {
    const Field* field = FindField(fields, name);
    wanted.push_back(field != nullptr ? *field
                                      : Field{.name = name, .type = {.kind = TypeKind::kString}});
  }
  for (const Field& source : std::span(fields).subspan(stored)) {
    if (FindField(wanted, source.name) == nullptr && !IsFromKafka(source.name)) {
      return Fail(ErrorCode::kUsage,
                  "--derive reads " + Quote(source.name) + ", which the records lack",
                  "name the records' fields with --fields");
    }
  }
  return wanted;
}

Result<MessageDecoder> RecordFormat::MakeValueDecoder(const std::vector<Field>& fields,
                                                      const ValueOptions& values,
                                                      const RecordShape& shape) const {
  if (kind_ == Kind::kAvro) return avro::MakeMessageDecoder(find_schema_, fields, values, shape);
  if (kind_ == Kind::kCsv)
    return MakeCsvMessageDecoder(fields, shape.partition_keys, values, options_.csv);
  if (kind_ == Kind::kText) return MakeTextMessageDecoder(fields, values, options_.csv);
  SKEP_ASSIGN(const auto json, JsonDecoder::Make(fields, values, shape));
  return json->ForMessages();
}

Result<MessageDecoder> RecordFormat::MakeDecoder(const std::vector<Field>& fields,
                                                 const TableDefinition& table, std::size_t stored,
                                                 const ValueOptions& values) const {
  SKEP_ASSIGN(const RecordShape shape, shape_.For(fields, table));
  SKEP_ASSIGN(const std::vector<Field> decoded, FieldsOfValue(fields, stored));
  const auto is_decoded = [&](const Field& field) { return FindField(decoded, field.name); };
  if (shape.data_columns > 0 && std::ranges::none_of(table.columns, is_decoded)) {
    return Fail(ErrorCode::kUsage, "--fields names no data column of the table",
                "give the fields the names of their columns");
  }
  if (decoded.empty())
    return Fail(ErrorCode::kUsage, "--column leaves no column for the records' values");
  SKEP_ASSIGN(MessageDecoder decode, MakeValueDecoder(decoded, values, shape));
  return AddKafkaColumns(std::move(decode), decoded, shape, fields, values);
}

}  // namespace skep
