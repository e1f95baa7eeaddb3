#include "skep/merge/parquet/group_key.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/extension_type.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <fmt/format.h>

#include "skep/format/parquet/field_ids.h"
#include "skep/format/parquet/pandas_notes.h"
#include "skep/merge/writers.h"
#include "skep/thrift/wire.h"

namespace skep::parquet_merge {
namespace {

using thrift::Struct;

constexpr std::string_view kArrowKey = "ARROW:schema";

std::string KeyOf(const thrift::Value& pair) {
  return pair.As<Struct>().Or<std::string>(key_value_field::kKey, "");
}

arrow::Result<std::shared_ptr<arrow::Schema>> DecodeArrowSchema(const std::string& encoded) {
  ARROW_ASSIGN_OR_RAISE(std::string bytes,
                        arrow::Result<std::string>(arrow::util::base64_decode(encoded)));
  arrow::io::BufferReader input(arrow::Buffer::FromString(std::move(bytes)));
  arrow::ipc::DictionaryMemo dictionaries;
  return arrow::ipc::ReadSchema(&input, &dictionaries);
}

// Arrow takes the categories from each row group's dictionary. A new one could have more entries
// than a narrow index can count, and has them in another order.
bool NeedsItsDictionary(const std::shared_ptr<arrow::Field>& field) {
  const arrow::DataType* type = field->type().get();
  if (type->id() == arrow::Type::EXTENSION)
    type = static_cast<const arrow::ExtensionType&>(*type).storage_type().get();
  if (type->id() != arrow::Type::DICTIONARY)
    return std::ranges::any_of(type->fields(), NeedsItsDictionary);
  const auto& dictionary = static_cast<const arrow::DictionaryType&>(*type);
  return dictionary.ordered() || dictionary.index_type()->byte_width() < 4;
}

// Zero for a chunk without a dictionary.
Result<std::size_t> HashDictionary(const Chunk& chunk, InputFile& file) {
  constexpr int kDictionaryPage = 2;
  constexpr std::int64_t kLongestHeader = 256;
  SKEP_ASSIGN(const std::string start,
              ReadRange(file, {chunk.pages.offset, std::min(chunk.pages.bytes, kLongestHeader)}));
  std::string_view rest = start;
  const auto header = thrift::TakeCompact(rest);
  if (!header || header->Or(page_field::kType, -1) != kDictionaryPage) return 0;
  const Range body{chunk.pages.offset + std::ssize(start) - std::ssize(rest),
                   header->Or(page_field::kBytes, -1)};
  if (!body.Within(chunk.pages)) return Fail(ErrorCode::kCorrupt, "a dictionary is cut short");
  SKEP_ASSIGN(const std::string bytes, ReadRange(file, body));
  return std::hash<std::string>()(bytes);
}

// Stands for the dictionaries of `columns`, however many row groups repeat them.
Result<std::string> DescribeCategories(const Footer& footer, InputFile& file,
                                       std::span<const std::string> columns) {
  std::string all;
  std::string previous;
  for (const RowGroup& group : footer.groups) {
    std::string own;
    for (const Chunk& chunk : group.chunks) {
      const auto& path = chunk.column().Items(column_field::kPath, thrift::Type::kString);
      if (path.empty() || !std::ranges::contains(columns, path.front().As<std::string>())) continue;
      SKEP_ASSIGN(const std::size_t hash, HashDictionary(chunk, file));
      own += fmt::format(" {:x}", hash);
    }
    if (std::exchange(previous, own) != own) all += own;
  }
  return all;
}

bool HasKeysOfItsOwn(const RowGroup& group) {
  return std::ranges::any_of(group.chunks, [](const Chunk& chunk) {
    return !chunk.column().Items(column_field::kKeyValues, thrift::Type::kStruct).empty();
  });
}

Result<PandasNotes> ReadPandasNotes(const std::string& json, const std::string& name) {
  auto notes = PandasNotes::Parse(json);
  if (!notes) return Fail(ErrorCode::kRefused, name + " has pandas metadata that is malformed");
  if (!notes->range_index) return *std::move(notes);
  return Fail(ErrorCode::kRefused,
              name +
                  " has a pandas index in its footer alone, which merging would lose; "
                  "`skep overwrite TABLE TABLE` stores it as a column");
}

bool IsInt96(const thrift::Value& element) {
  constexpr int kInt96 = 3;
  return element.As<Struct>().Or(schema_field::kType, -1) == kInt96;
}

bool IsDateOrTime(const thrift::Value& element) {
  constexpr std::array kConvertedTypes = {6, 9, 10};
  constexpr thrift::FieldId kLogicalDate = 6;
  constexpr thrift::FieldId kLogicalTimestamp = 8;
  const auto& fields = element.As<Struct>();
  const auto* logical = fields.Find<Struct>(schema_field::kLogicalType);
  return IsInt96(element) ||
         std::ranges::contains(kConvertedTypes, fields.Or(schema_field::kConvertedType, -1)) ||
         (logical != nullptr && (logical->Has(kLogicalDate) || logical->Has(kLogicalTimestamp)));
}

// Drops what says nothing more: that an INT32 or an INT64 is one, or that UTF8 is a string.
void DropIdleAnnotations(Struct& element) {
  constexpr int kUtf8 = 0;
  constexpr int kInt32 = 17;
  constexpr int kInt64 = 18;
  const int converted = element.Or(schema_field::kConvertedType, -1);
  if (converted != kUtf8 && converted != kInt32 && converted != kInt64) return;
  element.Erase(schema_field::kLogicalType);
  if (converted != kUtf8) element.Erase(schema_field::kConvertedType);
}

// Spark's and Hive's, which bear on nothing but dates and times.
bool IsKeyOfTimes(std::string_view key) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {kSparkVersionKey, "org.apache.spark.legacyDateTime", "org.apache.spark.legacyINT96",
       "org.apache.spark.timeZone", "writer.date.proleptic", "writer.time.zone",
       "writer.zone.conversion.legacy"});
  return std::ranges::contains(kKeys, key);
}

// Mends `value` so that it is equal in all files that it is true of.
Result<void> TakeKey(const std::string& key, std::string& value, bool from_pandas,
                     const Footer& footer, InputFile& file, const std::string& name,
                     MergeTerms& terms) {
  if (key == kSparkVersionKey) {
    value = ClassOfSparkVersion(value);
  } else if (key == kPandasKey) {
    SKEP_ASSIGN(PandasNotes notes, ReadPandasNotes(value, name));
    value = std::move(notes.shared);
    if (notes.coded_columns.empty()) return {};
    terms.copy_reason = "its dictionaries hold pandas' categories";
    SKEP_ASSIGN(terms.traits["set of categories"],
                DescribeCategories(footer, file, notes.coded_columns));
  } else if (key == kArrowKey) {
    const auto schema = DecodeArrowSchema(value);
    if (!schema.ok()) return {};
    if (std::ranges::any_of((*schema)->fields(), NeedsItsDictionary))
      terms.copy_reason = "its dictionaries hold Arrow's categories";
    if (!from_pandas) return {};
    // The schema's own keys are copies of the footer's, that of pandas among them.
    const auto bare = arrow::ipc::SerializeSchema(*(*schema)->RemoveMetadata());
    if (bare.ok()) value = (*bare)->ToString();
  }
  return {};
}

}  // namespace

Result<MergeTerms> ReadMergeTerms(const Footer& footer, InputFile& file, const std::string& name) {
  MergeTerms terms;
  Struct fields = footer.fields;
  const auto created_by = fields.Or<std::string>(file_field::kCreatedBy, "");
  if (std::ranges::any_of(footer.groups, HasKeysOfItsOwn)) {
    terms.copy_reason = "its columns have metadata of their own";
    terms.traits["column with metadata of its own"] = "";
  }
  // It skips the levels and the run headers of a file that bears its name.
  if (created_by.contains("fastparquet"))
    terms.copy_reason = "fastparquet reads its own files only as it has encoded them";

  const auto& schema = footer.fields.Items(file_field::kSchema, thrift::Type::kStruct);
  const bool has_times = std::ranges::any_of(schema, IsDateOrTime);
  terms.traits["writer"] = ClassOfParquetWriter(created_by, std::ranges::any_of(schema, IsInt96));
  const auto& pairs = footer.fields.Items(file_field::kKeyValues, thrift::Type::kStruct);
  const bool from_pandas = std::ranges::contains(pairs, kPandasKey, KeyOf);
  for (const thrift::Value& pair : pairs) {
    const std::string key = KeyOf(pair);
    // That one names Hive's version.
    if (key == "writer.model.name" || (!has_times && IsKeyOfTimes(key))) continue;
    auto value = pair.As<Struct>().Or<std::string>(key_value_field::kValue, "");
    SKEP_TRY(TakeKey(key, value, from_pandas, footer, file, name, terms));
    terms.traits["footer key " + key] += value;
  }
  // No reader heeds the format's version, or what the root of the schema is called.
  for (const auto id : {file_field::kVersion, file_field::kCreatedBy, file_field::kKeyValues})
    fields.Erase(id);
  if (!schema.empty()) {
    auto& elements = fields.Find<thrift::List>(file_field::kSchema)->items;
    for (thrift::Value& element : elements) DropIdleAnnotations(element.As<Struct>());
    auto& root = elements.front().As<Struct>();
    root.Erase(schema_field::kName);
    root.Erase(schema_field::kRepetition);
  }
  terms.traits["schema"] = '\0' + thrift::ToCompact(fields);
  return terms;
}

}  // namespace skep::parquet_merge
