#include "skep/format/parquet/reader_times.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "skep/format/hybrid_values.h"

namespace skep {
namespace {

using Id = arrow::Type;

std::optional<std::string> SparkKey(const parquet::FileMetaData& metadata,
                                    const std::string& name) {
  const auto& keys = metadata.key_value_metadata();
  const int index = keys ? keys->FindKey("org.apache.spark." + name) : -1;
  return index < 0 ? std::nullopt : std::optional(keys->value(index));
}

// Hive's key is about dates alone.
bool HasHivesJulianDates(const parquet::FileMetaData& metadata) {
  const auto& keys = metadata.key_value_metadata();
  return keys && keys->Get("writer.date.proleptic").ValueOr("") == "false";
}

std::shared_ptr<arrow::DataType> Storage(const std::shared_ptr<arrow::DataType>& type) {
  if (type->id() != Id::EXTENSION) return type;
  return static_cast<const arrow::ExtensionType&>(*type).storage_type();
}

std::shared_ptr<arrow::DataType> WithFields(const arrow::DataType& type,
                                            const arrow::FieldVector& fields) {
  switch (type.id()) {
    case Id::LIST:
      return arrow::list(fields[0]);
    case Id::LARGE_LIST:
      return arrow::large_list(fields[0]);
    case Id::LIST_VIEW:
      return arrow::list_view(fields[0]);
    case Id::LARGE_LIST_VIEW:
      return arrow::large_list_view(fields[0]);
    case Id::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(fields[0],
                                    static_cast<const arrow::FixedSizeListType&>(type).list_size());
    case Id::MAP:
      return std::make_shared<arrow::MapType>(fields[0]);
    default:
      return arrow::struct_(fields);
  }
}

bool HasNanoseconds(parquet::Int96Reader& column) {
  constexpr std::int64_t kStep = 4096;
  std::vector<parquet::Int96> values(kStep);
  std::vector<std::int16_t> definitions(kStep);
  std::vector<std::int16_t> repetitions(kStep);
  while (column.HasNext()) {
    std::int64_t count = 0;
    column.ReadBatch(kStep, definitions.data(), repetitions.data(), values.data(), &count);
    for (const parquet::Int96& value : std::span(values).first(count)) {
      std::int64_t nanos_of_day = 0;
      std::memcpy(&nanos_of_day, &value, sizeof nanos_of_day);
      if (nanos_of_day % 1000 != 0) return true;
    }
  }
  return false;
}

}  // namespace

bool IsUnshifted(const parquet::FileMetaData& metadata) {
  return !metadata.created_by().starts_with("parquet-mr");
}

JulianUse SparksJulianUse(const parquet::FileMetaData& metadata) {
  const auto version = SparkKey(metadata, "version");
  if (!version) return {};
  // Spark, too, compares versions as text.
  return {.dates = *version < "3.0.0" || SparkKey(metadata, "legacyDateTime"),
          .int96 = *version < "3.1.0" || SparkKey(metadata, "legacyINT96"),
          .zone = SparkKey(metadata, "timeZone").value_or("")};
}

ParquetTimes::ParquetTimes(const parquet::FileMetaData& metadata, const arrow::Schema& read,
                           const TimeZone& zone, ZonelessTimes zoneless)
    : hybrid_times_(SparksJulianUse(metadata).Times(zone)),
      int96_zone_(zoneless == ZonelessTimes::kAllLocal && IsUnshifted(metadata) ? "" : "UTC") {
  const JulianUse julian = SparksJulianUse(metadata);
  const bool julian_days = HasHivesJulianDates(metadata);
  for (int i = 0; i < metadata.num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *metadata.schema()->Column(i);
    const bool int96 = column.physical_type() == parquet::Type::INT96;
    const bool hybrid =
        int96 ? julian.int96 : julian.dates || (julian_days && column.logical_type()->is_date());
    leaves_.push_back({.int96 = int96, .hybrid = hybrid});
  }
  MendSchema(read);
}

void ParquetTimes::Narrow(const std::vector<int>& leaves, const arrow::Schema& read) {
  const std::vector<Leaf> all = std::exchange(leaves_, {});
  for (const int leaf : leaves) leaves_.push_back(all.at(leaf));
  MendSchema(read);
}

void ParquetTimes::MendSchema(const arrow::Schema& read) {
  arrow::FieldVector fields;
  std::size_t leaf = 0;
  for (const auto& field : read.fields()) fields.push_back(Mend(field, leaf));
  schema_ = arrow::schema(std::move(fields), read.metadata());
}

std::shared_ptr<arrow::Field> ParquetTimes::Mend(const std::shared_ptr<arrow::Field>& field,
                                                 std::size_t& leaf) const {
  const auto storage = Storage(field->type());
  const arrow::DataType& type = *storage;
  if (type.num_fields() == 0) {
    if (!leaves_.at(leaf++).int96) return field;
    return field->WithType(arrow::timestamp(arrow::TimeUnit::MICRO, int96_zone_));
  }
  arrow::FieldVector children;
  for (const auto& child : type.fields()) children.push_back(Mend(child, leaf));
  return children == type.fields() ? field : field->WithType(WithFields(type, children));
}

void ParquetTimes::Rebase(arrow::ArrayData& data, std::size_t& leaf) const {
  for (const auto& child : data.child_data) Rebase(*child, leaf);
  if (data.child_data.empty() && leaves_.at(leaf++).hybrid)
    LeaveHybridCalendar(data, hybrid_times_);
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ParquetTimes::Adjust(
    const arrow::RecordBatch& batch) const {
  arrow::ArrayVector columns = batch.columns();
  std::size_t leaf = 0;
  for (int i = 0; i < batch.num_columns(); ++i) {
    if (const auto& type = schema_->field(i)->type(); !type->Equals(columns[i]->type())) {
      ARROW_ASSIGN_OR_RAISE(columns[i], columns[i]->View(type));
    }
    Rebase(*columns[i]->data(), leaf);
  }
  return arrow::RecordBatch::Make(schema_, batch.num_rows(), std::move(columns));
}

std::optional<std::string> FindInt96Nanoseconds(parquet::ParquetFileReader& file) {
  const auto metadata = file.metadata();
  // Spark has only microseconds, and so has skep, which sets the same key.
  if (SparkKey(*metadata, "version")) return std::nullopt;
  for (int i = 0; i < metadata->num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *metadata->schema()->Column(i);
    if (column.physical_type() != parquet::Type::INT96) continue;
    for (int group = 0; group < metadata->num_row_groups(); ++group) {
      const auto reader = file.RowGroup(group)->Column(i);
      if (HasNanoseconds(static_cast<parquet::Int96Reader&>(*reader))) {
        return column.path()->ToDotString();
      }
    }
  }
  return std::nullopt;
}

}  // namespace skep
