#include "skep/ingest/record_format.h"

#include <algorithm>
#include <array>
#include <set>

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/csv/decoder.h"
#include "skep/format/envelope/kafka_columns.h"
#include "skep/format/json/decoder.h"
#include "skep/format/json/infer.h"
#include "skep/format/text/messages.h"
#include "skep/input/field_union.h"
#include "skep/input/inference.h"
#include "skep/rows/column/names.h"
#include "skep/rows/column/tokens.h"
#include "skep/rows/convert/picked_fields.h"
#include "skep/rows/hive_fields.h"
#include "skep/schema/table_definition.h"

namespace skep {
namespace {

const Field* FindField(const std::vector<Field>& fields, const std::string& name) {
  const auto found = std::ranges::find_if(
      fields, [&](const Field& field) { return EqualsIgnoreCase(field.name, name); });
  return found == fields.end() ? nullptr : &*found;
}

std::vector<Field> TextFields(const std::vector<std::string>& names) {
  std::vector<Field> fields;
  fields.reserve(names.size());
  for (const std::string& name : names) fields.push_back({.name = name});
  return fields;
}

// Each branch, if it is a union.
Result<void> AddFieldsOf(const avro::Node& schema, const RowPaths& paths,
                         std::vector<Field>& fields) {
  if (schema.kind != avro::Node::Kind::kRecord) {
    for (const avro::Schema& branch : schema.children) {
      if (branch->kind == avro::Node::Kind::kRecord) SKEP_TRY(AddFieldsOf(*branch, paths, fields));
    }
    return {};
  }
  SKEP_ASSIGN(const PickedFields picked, PickFields(schema.type->fields(), paths, {}));
  UniteFields(StorableFields(arrow::Schema(picked.fields)), fields);
  return {};
}

}  // namespace

Result<RecordFormat> RecordFormat::Make(const Context& context, const WriteOptions& write,
                                        RecordOptions options,
                                        const std::vector<std::string>& positions) {
  RecordFormat format;
  format.options_ = std::move(options);
  SKEP_TRY(format.Choose(ToLower(write.input_format)));
  std::vector<std::string>& fields = format.options_.fields;
  SKEP_ASSIGN(format.shape_,
              RecordShape::Parse(format.options_.envelope, format.options_.source_table,
                                 format.options_.decimal_format, format.options_.root,
                                 format.options_.column));
  format.shape_.defers_strays = !write.query.empty();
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
  if (!format.shape_.paths.empty() && (format.kind_ == Kind::kCsv || format.kind_ == Kind::kText)) {
    return Fail(ErrorCode::kUsage, "--root and --column's paths are not for delimited records",
                "name their fields with --fields");
  }
  SKEP_TRY(format.OpenSchemas(context, write.truncate_times));
  return format;
}

Result<void> RecordFormat::OpenSchemas(const Context& context, bool truncate_times) {
  const protobuf::ReadOptions reading{.truncate_times = truncate_times};
  if (!options_.schema_registry.empty()) {
    SKEP_ASSIGN(schemas_, OpenSchemaRegistry(options_.schema_registry, context.runtime, reading,
                                             options_.protobuf_message));
  } else if (!options_.avro_schema.empty()) {
    auto schema = avro::ParseSchema(std::span(&options_.avro_schema, 1));
    if (!schema) return Fail(ErrorCode::kUsage, "--avro-schema: " + schema.error().message);
    schemas_ = {.find = [schema](const std::string&, std::string_view&) { return schema; },
                .latest = [schema](const std::string&) { return schema; }};
  } else if (!options_.protobuf_descriptor.empty()) {
    const std::string& name = options_.protobuf_message;
    const auto types = protobuf::MessageTypes::Load(options_.protobuf_descriptor, reading);
    auto schema = types ? (*types)->SchemaOf(name) : Failure(types.error());
    if (!schema)
      return Fail(ErrorCode::kUsage, "--protobuf-descriptor: " + schema.error().message,
                  schema.error().hint);
    schemas_ = {.find = [types = *types, name](
                            const std::string&,
                            std::string_view& record) { return types->Read(name, record); },
                .latest = [schema](const std::string&) { return schema; }};
  }
  return {};
}

Result<void> RecordFormat::Choose(const std::string& input_format) {
  const bool has_avro = !options_.avro_schema.empty();
  const bool has_protobuf = !options_.protobuf_descriptor.empty();
  const auto schemas = std::ranges::count(
      std::array{!options_.schema_registry.empty(), has_avro, has_protobuf}, true);
  CsvOptions& csv = options_.csv;
  const std::string_view csv_flag = options_.fields.empty() ? csv.AnyFlag() : "--fields";
  if (input_format == "avro" || input_format == "protobuf" ||
      (input_format.empty() && schemas > 0)) {
    kind_ = Kind::kTyped;
  } else if (input_format == "csv" || input_format == "tsv") {
    kind_ = Kind::kCsv;
    if (csv.delimiter.empty()) csv.delimiter = input_format == "csv" ? "," : "\t";
  } else if (input_format == "text") {
    kind_ = Kind::kText;
  } else if (!input_format.empty() && input_format != "json") {
    return Fail(ErrorCode::kUsage, "ingest cannot read --input-format " + Quote(input_format),
                "use json, csv, tsv, text, avro or protobuf");
  }
  if (schemas != (kind_ == Kind::kTyped ? 1 : 0) || (input_format == "avro" && has_protobuf) ||
      (input_format == "protobuf" && has_avro)) {
    return Fail(
        ErrorCode::kUsage,
        input_format == "protobuf" || has_protobuf
            ? "Protobuf records, and only they, need one of --schema-registry and "
              "--protobuf-descriptor"
            : "Avro records, and only they, need one of --schema-registry and --avro-schema");
  }
  if (!options_.protobuf_message.empty() && (kind_ != Kind::kTyped || has_avro))
    return Fail(ErrorCode::kUsage, "--protobuf-message is for Protobuf records",
                "add --protobuf-descriptor");
  if (!csv_flag.empty() && kind_ != Kind::kCsv && kind_ != Kind::kText) {
    return Fail(ErrorCode::kUsage, fmt::format("{} is for delimited records", csv_flag),
                "add --input-format csv, tsv or text");
  }
  if (!options_.envelope.empty() && kind_ != Kind::kJson && kind_ != Kind::kTyped)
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

bool RecordFormat::Uses(ColumnRule::Source source) const {
  return std::ranges::contains(shape_.rules, source, &ColumnRule::source);
}

bool RecordFormat::IsFromKafka(const std::string& name) const {
  const ColumnRule* const rule = shape_.RuleOf(name);
  return rule != nullptr && rule->is_kafkas();
}

Result<std::vector<Field>> RecordFormat::FieldsOfValue(const std::vector<Field>& fields,
                                                       std::size_t stored) const {
  std::vector<Field> wanted;
  if (kind_ == Kind::kJson || kind_ == Kind::kTyped) {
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
  if (kind_ == Kind::kTyped) return avro::MakeMessageDecoder(schemas_.find, fields, values, shape);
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
  if (decoded.empty() && Uses(ColumnRule::Source::kValue))
    return AddKafkaColumns(DecodeNothing, decoded, shape, fields, values);
  if (decoded.empty())
    return Fail(ErrorCode::kUsage, "--column leaves no column for the records' values");
  SKEP_ASSIGN(MessageDecoder decode, MakeValueDecoder(decoded, values, shape));
  return AddKafkaColumns(std::move(decode), decoded, shape, fields, values);
}

Result<std::vector<Field>> RecordFormat::DeclaredFields(
    const std::vector<std::string>& topics) const {
  if (kind_ != Kind::kTyped || shape_.envelope != Envelope::kNone) {
    SKEP_TRY(shape_.CheckMayBeRaw());
    return kind_ == Kind::kJson ? std::vector<Field>() : TextFields(options_.fields);
  }
  std::vector<Field> fields;
  for (const std::string& topic : topics) {
    SKEP_ASSIGN(const avro::Schema schema, schemas_.latest(topic));
    SKEP_TRY(AddFieldsOf(*schema, shape_.paths, fields));
  }
  return fields;
}

Result<std::vector<Field>> RecordFormat::FieldsOf(std::span<const MessageBlock> blocks,
                                                  const ValueOptions& values) const {
  const bool is_delimited = kind_ == Kind::kCsv || kind_ == Kind::kText;
  std::vector<Field> fields = is_delimited ? TextFields(options_.fields) : std::vector<Field>();
  SKEP_ASSIGN(const MessageDecoder decode,
              is_delimited ? MessageDecoder(DecodeNothing) : MakeValueDecoder({}, values, shape_));
  Error fault{
      .message = is_delimited ? "they do not name their fields" : "the topic has none with a field",
      .hint = is_delimited ? "name them with --fields" : "send a record first"};
  std::string lines;
  for (const MessageBlock& block : blocks) {
    const auto records = ReadMessages(block, decode, values.record_limit)->TakeApart();
    for (std::int32_t i = 0; std::cmp_less(i, records->size()); ++i) {
      const auto rows = records->Select(std::span(&i, 1))->Decode();
      if (!rows && !rows.Is(ErrorCode::kBadInput)) return Failure(rows.error());
      if (!rows) fault = rows.error();
      if (!rows || rows->batch->num_rows() == 0) continue;
      for (const std::vector<Field>& schema : rows->schemas) UniteFields(schema, fields);
      if (kind_ != Kind::kJson || !rows->schemas.empty()) continue;
      const std::string_view value = block.Value(i);
      lines.append(value.substr(HasRegistryFrame(value) ? kRegistryFrameBytes : 0)) += '\n';
    }
  }
  for (Field& field : fields) {
    SKEP_ASSIGN(const auto names, ColumnNames(std::span(&field.name, 1)));
    field.name = names.front();
  }
  if (!lines.empty()) {
    SKEP_ASSIGN(const auto guessed,
                InferJsonFields(lines, /*whole=*/true, "the records", values, shape_));
    UniteFields(guessed, fields);
  }
  if (fields.empty()) {
    fault.code = ErrorCode::kBadInput;
    fault.message.insert(0, "the records show no columns: ");
    return Failure(std::move(fault));
  }
  for (const ColumnRule& rule : shape_.rules) {
    const auto is_it = [&](const Field& field) { return EqualsIgnoreCase(field.name, rule.name); };
    if (rule.source != ColumnRule::Source::kPath) std::erase_if(fields, is_it);
    if (std::ranges::none_of(fields, is_it))
      fields.push_back({.name = ToLower(rule.name), .type = NaturalType(rule.source)});
  }
  SKEP_TRY(SettleTypes(values, fields));
  return fields;
}

}  // namespace skep
