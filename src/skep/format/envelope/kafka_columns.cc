#include "skep/format/envelope/kafka_columns.h"

#include <algorithm>
#include <map>
#include <optional>

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/rows/column/flattened_marks.h"
#include "skep/rows/convert/copier.h"

namespace skep {
namespace {

using Source = ColumnRule::Source;

bool IsBytes(Source source) {
  return source == Source::kKey || source == Source::kTopic || source == Source::kValue;
}

std::shared_ptr<arrow::DataType> TypeOf(Source source, const Type& column) {
  if (IsBytes(source)) return arrow::binary();
  if (source == Source::kHeaders) return ArrowType(NaturalType(source));
  // A BIGINT gets Kafka's own milliseconds.
  if (source == Source::kTimestamp && column.kind != TypeKind::kBigInt)
    return arrow::timestamp(arrow::TimeUnit::MILLI, "UTC");
  return arrow::int64();
}

template <typename Builder>
std::shared_ptr<arrow::ArrayData> Collect(const MessageBlock& block, const auto& value_at) {
  Builder builder;
  for (std::size_t i = 0; i < block.messages.size(); ++i) {
    const auto value = value_at(i);
    Check((value ? builder.Append(*value) : builder.AppendNull()).ok(), "a block fits an array");
  }
  return builder.Finish().ValueOrDie()->data();
}

std::shared_ptr<arrow::ArrayData> HeadersOf(const MessageBlock& block) {
  const Type type = NaturalType(Source::kHeaders);
  const TimeParser no_times;
  ColumnBuilder lists(type, no_times);
  ColumnBuilder& entries = lists.children()[0];
  for (std::size_t i = 0; i < block.messages.size(); ++i) {
    if (block.headers.empty() || block.headers[i].empty()) {
      lists.AppendNull();
      continue;
    }
    for (const auto& [key, value] : block.headers[i]) {
      entries.children()[0].AppendBinary(key);
      value ? void(entries.children()[1].AppendBinary(*value)) : entries.children()[1].AppendNull();
      entries.AppendNested();
    }
    lists.AppendNested();
  }
  return lists.Finish();
}

// Text is not yet checked for UTF-8.
std::shared_ptr<arrow::ArrayData> ValuesOf(Source source, const MessageBlock& block) {
  if (source == Source::kHeaders) return HeadersOf(block);
  if (IsBytes(source)) {
    return Collect<arrow::BinaryBuilder>(
        block, [&](std::size_t i) -> std::optional<std::string_view> {
          if (source == Source::kKey) return block.Key(i);
          return source == Source::kTopic ? block.topic : block.Value(i);
        });
  }
  return Collect<arrow::Int64Builder>(block, [&](std::size_t i) -> std::optional<std::int64_t> {
    const MessageBlock::Message& message = block.messages[i];
    if (source == Source::kPartition) return message.partition;
    if (source == Source::kOffset) return message.offset;
    return message.time_ms < 0 ? std::nullopt : std::optional(message.time_ms);
  });
}

struct Column {
  Field field;
  int decoded = -1;
  std::optional<Source> source;
};

struct Decoder {
  MessageDecoder decode;
  std::vector<Column> columns;
  std::vector<std::string> surplus;  // Decoded fields that no column wants.
  std::vector<MarkPlace> marks;      // Among them, from FindLostMarks.
  std::shared_ptr<arrow::Schema> schema;
  TimeParser times;

  Result<DecodedRows> operator()(MessageBlock& block) const {
    // First, since decoding may spoil the values.
    std::map<Source, std::shared_ptr<arrow::ArrayData>> sources;
    for (const Column& column : columns) {
      if (column.source) sources[*column.source] = ValuesOf(*column.source, block);
    }
    SKEP_ASSIGN(DecodedRows rows, decode(block));
    const std::int64_t count = rows.batch->num_rows();
    for (std::int64_t row = 0; row < count && !marks.empty(); ++row) {
      if (const auto marked = CheckMarks(*rows.batch, marks, row); !marked)
        return block.Refuse(rows.sources.RecordOf(row), marked.error());
    }
    std::vector<std::shared_ptr<arrow::ArrayData>> arrays;
    for (const Column& column : columns) {
      if (column.decoded >= 0) {
        arrays.push_back(rows.batch->column_data(column.decoded));
        continue;
      }
      ColumnBuilder builder(column.field.type, times);
      if (column.source) {
        SKEP_TRY(
            Fill(*column.source, *sources.at(*column.source), column.field, block, rows, builder));
      } else {
        for (std::int64_t row = 0; row < count; ++row) builder.AppendNull();
        rows.absent_fields.push_back(column.field.name);
      }
      arrays.push_back(builder.Finish());
    }
    for (const std::string& name : surplus)
      MergeUnknownFields({{name, count}}, rows.unknown_fields);
    rows.batch = arrow::RecordBatch::Make(schema, count, std::move(arrays));
    return rows;
  }

  Result<void> Fill(Source source, arrow::ArrayData& values, const Field& field,
                    const MessageBlock& block, const DecodedRows& rows,
                    ColumnBuilder& builder) const {
    values.type = TypeOf(source, field.type);
    const arrow::ArraySpan span(values);
    Conversion conversion{.times = times};
    SKEP_ASSIGN(const Copier copy, MakeCopier(*values.type, {field.type, conversion, field.name}));
    for (std::int64_t row = 0; row < rows.batch->num_rows(); ++row) {
      const std::int64_t record = rows.sources.RecordOf(row);
      if (const auto copied = copy(span, record, builder); !copied)
        return block.Refuse(record, copied.error());
    }
    return {};
  }
};

auto Named(const std::string& name) {
  return [&name](const auto& other) { return EqualsIgnoreCase(other.name, name); };
}

}  // namespace

Type NaturalType(ColumnRule::Source source) {
  switch (source) {
    case Source::kKey:
    case Source::kValue:
      return {.kind = TypeKind::kBinary};
    case Source::kTimestamp:
    case Source::kChangeTime:
      return {.kind = TypeKind::kTimestamp};
    case Source::kPartition:
      return {.kind = TypeKind::kInt};
    case Source::kOffset:
      return {.kind = TypeKind::kBigInt};
    case Source::kHeaders:
      return ParseType("array<struct<key:string,value:binary>>").value();
    default:
      return {.kind = TypeKind::kString};
  }
}

Result<DecodedRows> DecodeNothing(MessageBlock& block) {
  DecodedRows rows{.batch = arrow::RecordBatch::Make(arrow::schema({}), std::ssize(block.messages),
                                                     arrow::ArrayDataVector())};
  for (std::size_t i = 0; i < block.messages.size(); ++i) rows.sources.Add(1);
  return rows;
}

Result<MessageDecoder> AddKafkaColumns(MessageDecoder decode, const std::vector<Field>& decoded,
                                       const RecordShape& shape, const std::vector<Field>& fields,
                                       const ValueOptions& values) {
  if (decoded == fields) return decode;
  Decoder decoder{.decode = std::move(decode),
                  .marks = FindLostMarks(*ArrowSchema(decoded), fields),
                  .schema = ArrowSchema(fields)};
  SKEP_ASSIGN(decoder.times, TimeParser::Make(values));
  for (const Field& field : fields) {
    Column& column = decoder.columns.emplace_back(field);
    if (const ColumnRule* rule = shape.RuleOf(field.name); rule != nullptr && rule->is_kafkas()) {
      column.source = rule->source;
      Conversion conversion{.times = decoder.times};
      const auto stored = TypeOf(rule->source, field.type);
      const Target target{field.type, conversion, field.name};
      if (rule->source == Source::kHeaders
              ? !MakeCopier(*stored, target) || conversion.wrong_type ||
                    !conversion.unknown_fields.empty()
              : !MakeScalarCopier(*stored, target)) {
        return Fail(ErrorCode::kUsage,
                    fmt::format("--column: {} is {}, which cannot hold {}", field.name,
                                ToString(field.type), NameOf(rule->source)));
      }
    } else if (const auto found = std::ranges::find_if(decoded, Named(field.name));
               found != decoded.end()) {
      column.decoded = static_cast<int>(found - decoded.begin());
    }
  }
  for (const Field& field : decoded) {
    if (std::ranges::none_of(fields, Named(field.name))) decoder.surplus.push_back(field.name);
  }
  return decoder;
}

}  // namespace skep
