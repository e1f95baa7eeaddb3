#include "skep/format/avro/messages.h"

#include <algorithm>
#include <map>
#include <utility>

#include <arrow/record_batch.h>

#include "skep/base/text.h"
#include "skep/format/avro/datum.h"
#include "skep/format/avro/datum_cursor.h"
#include "skep/format/avro/json_datum.h"
#include "skep/format/envelope/outline.h"
#include "skep/format/json/record_reader.h"
#include "skep/rows/column/flattened_marks.h"
#include "skep/rows/convert/picked_fields.h"
#include "skep/rows/hive_fields.h"

namespace skep::avro {
namespace {

// Removes what precedes the record from the start of `message`, and returns the record's schema.
// Null for the null branch of a union.
Result<Schema> FindRecordSchema(const SchemaFinder& find, const std::string& topic,
                                std::string_view& message) {
  SKEP_ASSIGN(Schema schema, find(topic, message));
  if (schema->kind == Node::Kind::kRecord) return schema;
  try {
    Schema branch = schema->children[DatumCursor(*schema, message).Index(schema->children.size())];
    if (branch->kind == Node::Kind::kNull && message.empty()) return nullptr;
    Require(branch->kind == Node::Kind::kRecord, "its branch of the union is not a record");
    return branch;
  } catch (const std::invalid_argument& error) {
    return Mismatch(error);
  }
}

Result<void> CheckNothingLeft(std::string_view message) {
  if (message.empty()) return {};
  return Fail(ErrorCode::kBadInput, "the record does not match its Avro schema: it has " +
                                        Count(std::ssize(message), "byte") + " too many");
}

// Calls `add` with the schema and the bytes of each message. The schema is null if it has no row.
template <typename Add>
Result<void> ForEachRecord(const SchemaFinder& find, const MessageBlock& block, const Add& add) {
  for (std::size_t i = 0; i < block.messages.size(); ++i) {
    std::string_view message = block.Value(i);
    const auto schema = FindRecordSchema(find, block.topic, message);
    const Result<void> added = schema ? add(*schema, message) : Failure(schema.error());
    if (added.Is(ErrorCode::kBadInput)) return block.Refuse(i, added.error());
    SKEP_TRY(added);
  }
  return {};
}

// The messages of a block that have one schema.
class Strand {
 public:
  Strand(const Schema& schema, const RowPaths& paths, const TimeParser& times)
      : schema_(schema), paths_(paths), builder_(schema), conversion_{.times = times} {}

  Result<void> Add(std::string_view message) {
    SKEP_TRY(builder_.Add(message));
    return CheckNothingLeft(message);
  }

  // Called for each message in turn, after the last Add. `to` is a struct of the fields.
  Result<void> CopyNext(ColumnBuilder& to) {
    if (!batch_) SKEP_TRY(Prepare(to.type()));
    SKEP_TRY(CheckMarks(*batch_, marks_, copied_));
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (const auto& [stored, copy] = members_[i]; copy) {
        SKEP_TRY(copy(columns_[stored], copied_, to.children()[i]));
      } else {
        to.children()[i].AppendNull();
      }
    }
    to.AppendNested();
    ++copied_;
    return {};
  }

  const Conversion& conversion() const { return conversion_; }
  std::int64_t rows() const { return copied_; }

  Result<void> belongs;  // Whether its schema names a column.

 private:
  Result<void> Prepare(const Type& row) {
    batch_ = builder_.Finish();
    marks_ = FindLostMarks(*batch_->schema(), row.children, paths_.root);
    for (const auto& column : batch_->column_data()) columns_.emplace_back(*column);
    SKEP_ASSIGN(members_, MakeRowCopiers(schema_->type->fields(), paths_, {row, conversion_}));
    return {};
  }

  const Schema schema_;
  const RowPaths& paths_;
  BatchBuilder builder_;
  Conversion conversion_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  std::vector<arrow::ArraySpan> columns_;
  std::vector<MemberCopier> members_;
  std::vector<MarkPlace> marks_;
  std::int64_t copied_ = 0;
};

struct Decoder {
  SchemaFinder find;
  Type row;
  TimeParser times;
  RecordShape shape;

  Result<DecodedRows> operator()(MessageBlock& block) const {
    std::map<const Node*, Strand> strands;
    std::vector<Strand*> order;
    RowSources sources;
    std::map<std::int64_t, Error> strays;
    std::vector<std::vector<Field>> schemas;
    const auto add = [&](const Schema& schema, std::string_view message) -> Result<void> {
      sources.Add(schema ? 1 : 0);
      if (!schema) return {};
      const auto [strand, is_new] = strands.try_emplace(schema.get(), schema, shape.paths, times);
      if (is_new) {
        SKEP_ASSIGN(const auto own, PickFields(schema->type->fields(), shape.paths, row.children));
        strand->second.belongs =
            RecordOutline::Of(*arrow::struct_(own.fields)).CheckNamesColumns(row.children, shape);
        schemas.push_back(StorableFields(arrow::Schema(own.fields)));
      }
      if (const Result<void>& belongs = strand->second.belongs; !belongs) {
        if (!shape.defers_strays) return belongs;
        strays[std::ssize(order)] = belongs.error();
      }
      order.push_back(&strand->second);
      return order.back()->Add(message);
    };
    SKEP_TRY(ForEachRecord(find, block, add));
    ColumnBuilder builder(row, times);
    builder.Reserve(std::ssize(order));
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (const auto copied = order[i]->CopyNext(builder); !copied)
        return block.Refuse(sources.RecordOf(static_cast<std::int64_t>(i)), copied.error());
    }
    DecodedRows rows{.batch = arrow::RecordBatch::Make(ArrowSchema(row.children), std::ssize(order),
                                                       builder.Finish()->child_data),
                     .sources = std::move(sources),
                     .strays = std::move(strays),
                     .schemas = std::move(schemas)};
    if (!order.empty()) rows.absent_fields = order.front()->conversion().absent_fields;
    for (const auto& [schema, strand] : strands) {
      const Conversion& conversion = strand.conversion();
      for (const std::string& name : conversion.unknown_fields)
        MergeUnknownFields({{name, strand.rows()}}, rows.unknown_fields);
      std::erase_if(rows.absent_fields, [&](const std::string& name) {
        return !std::ranges::contains(conversion.absent_fields, name);
      });
    }
    return rows;
  }
};

struct EnvelopeDecoder {
  SchemaFinder find;
  JsonSchema json;

  Result<DecodedRows> operator()(MessageBlock& block) const {
    const auto reader = RecordReader::Make(json, std::ssize(block.messages));
    std::map<Schema, ConnectType> types;
    std::string text;
    const auto add = [&](const Schema& schema, std::string_view message) -> Result<void> {
      text = schema ? "" : "null";
      if (schema) SKEP_TRY(AppendAsJson(*schema, message, text));
      SKEP_TRY(CheckNothingLeft(message));
      const auto [type, is_new] = types.try_emplace(schema);
      if (is_new && schema) type->second = ConnectTypeOf(*schema);
      const std::size_t size = text.size();
      text.append(kJsonPaddingBytes + 1, ' ');
      if (reader->ReadDescribed({text.data(), size}, &type->second) == RecordReader::Outcome::kRow)
        return {};
      return Failure(reader->error());
    };
    SKEP_TRY(ForEachRecord(find, block, add));
    return reader->Finish();
  }
};

}  // namespace

Result<MessageDecoder> MakeMessageDecoder(SchemaFinder find, std::vector<Field> fields,
                                          const ValueOptions& values, const RecordShape& shape) {
  SKEP_ASSIGN(TimeParser times, TimeParser::Make(values));
  Type row{.kind = TypeKind::kStruct, .children = std::move(fields)};
  if (shape.envelope != Envelope::kNone) {
    return EnvelopeDecoder{
        .find = std::move(find),
        .json = {.row = std::move(row), .times = std::move(times), .shape = shape}};
  }
  return Decoder{
      .find = std::move(find), .row = std::move(row), .times = std::move(times), .shape = shape};
}

}  // namespace skep::avro
