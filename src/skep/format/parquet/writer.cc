#include "skep/format/parquet/writer.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>
#include <parquet/schema.h>

#include "skep/base/shared_work.h"
#include "skep/base/units.h"
#include "skep/format/parquet/codecs.h"
#include "skep/format/parquet/column_encoder.h"
#include "skep/format/parquet/conventions.h"
#include "skep/format/parquet/file_schema.h"
#include "skep/format/parquet/footer_builder.h"
#include "skep/format/parquet/unmarked_text.h"
#include "skep/format/stored_values.h"

namespace skep {
namespace {

using arrow::Compression;
using parquet::Encoding;

constexpr std::string_view kFailure = "cannot write Parquet";
constexpr std::string_view kMagic = "PAR1";
// Hive shifts INT96 times into its zone only if this starts with "parquet-mr", and Java readers
// trust statistics only from a version that they can parse.
constexpr const char* kCreatedBy = "parquet-mr version 1.15.2 (build skep)";

// For a table whose times Hive does not shift. Java readers trust any other writer's statistics.
constexpr const char* kUnshiftedCreatedBy = "skep version 1.0.0 (build skep)";

std::shared_ptr<const arrow::KeyValueMetadata> FooterKeys(const parquet::SchemaDescriptor& schema,
                                                          const FileConventions& conventions,
                                                          std::span<const StoredField> stored) {
  // These tell Spark and Hive in which calendar the dates and times are.
  const JulianUse& julian = conventions.julian;
  auto keys = arrow::key_value_metadata(
      {"org.apache.spark.version", "writer.date.proleptic", "writer.zone.conversion.legacy"},
      {"3.5.0", julian.dates ? "false" : "true", julian.int96 ? "true" : "false"});
  if (julian.dates) keys->Append("org.apache.spark.legacyDateTime", "");
  if (julian.int96) keys->Append("org.apache.spark.legacyINT96", "");
  if (!julian.zone.empty()) keys->Append("org.apache.spark.timeZone", julian.zone);
  for (const auto& [key, value] : conventions.footer_keys) keys->Append(key, value);
  if (HasForm(stored, StoredField::Form::kUnmarkedBytes))
    keys->Append(std::string(kUnmarkedTextKey), ListUnmarkedText(stored));
  AddShownZones(schema, stored, *keys);
  return keys;
}

std::shared_ptr<parquet::WriterProperties> MakeProperties(Compression::type codec,
                                                          const FileConventions& conventions) {
  return parquet::WriterProperties::Builder()
      .version(parquet::ParquetVersion::PARQUET_1_0)
      ->created_by(conventions.unshifted_times ? kUnshiftedCreatedBy : kCreatedBy)
      ->compression(codec)
      ->build();
}

// What all files of a table share.
struct Layout {
  ParquetCodec codec;
  parquet::SchemaDescriptor schema;
  std::vector<LeafPath> leaves;
  std::shared_ptr<parquet::WriterProperties> compressed;
  std::shared_ptr<parquet::WriterProperties> uncompressed;
  std::shared_ptr<const arrow::KeyValueMetadata> footer_keys;
};

struct RowGroup final : EncodedBlock {
  std::int64_t rows = 0;
  std::vector<EncodedColumn> columns;

  std::int64_t bytes() const override {
    std::int64_t total = footer_bytes();
    for (const EncodedColumn& column : columns) total += column.bytes;
    return total;
  }

  // About what it adds to the footer.
  std::int64_t footer_bytes() const {
    std::int64_t total = 0;
    for (const EncodedColumn& column : columns) {
      total += 80;
      if (column.minimum && column.maximum) {
        total += std::ssize(*column.minimum) + std::ssize(*column.maximum);
      }
    }
    return total;
  }
};

// Gathers small writes. The library would reduce a failure to text, so it is kept for Drain.
class FileSink final : public arrow::io::OutputStream {
 public:
  explicit FileSink(ByteSink& file) : file_(file) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    const std::string_view bytes(static_cast<const char*>(data), size);
    position_ += size;
    if (size < kLargeWrite) pending_ += bytes;
    if (size >= kLargeWrite || std::ssize(pending_) >= 4 * kLargeWrite) {
      Send(pending_);
      pending_.clear();
    }
    if (size >= kLargeWrite) Send(bytes);
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::int64_t position() const { return position_; }

  Result<void> Drain() {
    Send(std::exchange(pending_, {}));
    return outcome_;
  }

 private:
  static constexpr std::int64_t kLargeWrite = 128 * kKiB;

  void Send(std::string_view bytes) {
    if (outcome_ && !bytes.empty()) outcome_ = file_.Append(bytes);
  }

  ByteSink& file_;
  std::string pending_;
  std::int64_t position_ = 0;
  Result<void> outcome_;
};

// Old Java readers take missing bounds for zeros, so values without bounds get no statistics.
void SetStatistics(const EncodedColumn& column, parquet::ColumnChunkMetaDataBuilder& metadata) {
  parquet::EncodedStatistics statistics;
  if (column.minimum && column.maximum) {
    statistics.set_min(*column.minimum).set_max(*column.maximum);
    // This also fills the older pair of fields, whose readers compare bytes as signed.
    const auto type = metadata.descr()->physical_type();
    statistics.set_is_signed(type != parquet::Type::BYTE_ARRAY &&
                             type != parquet::Type::FIXED_LEN_BYTE_ARRAY);
  } else if (column.values > 0) {
    return;
  }
  metadata.SetStatistics(statistics.set_null_count(column.nulls));
}

class ParquetFile final : public FileEncoder {
 public:
  ParquetFile(const Layout& layout, ByteSink& file)
      : layout_(layout),
        sink_(std::make_shared<FileSink>(file)),
        footer_(layout.schema, layout.compressed) {
    PARQUET_THROW_NOT_OK(sink_->Write(kMagic));
  }

  Result<void> Append(const EncodedBlock& block) override {
    return Catching(kFailure, [&] {
      const auto& group = dynamic_cast<const RowGroup&>(block);
      parquet::RowGroupMetaDataBuilder& metadata = footer_.AddRowGroup(group.rows);
      std::int64_t uncompressed_bytes = 0;
      for (const EncodedColumn& column : group.columns) {
        uncompressed_bytes += WriteColumn(column, *metadata.NextColumnChunk());
      }
      metadata.Finish(uncompressed_bytes);
      footer_bytes_ += group.footer_bytes();
      return sink_->Drain();
    });
  }

  std::int64_t bytes() const override { return sink_->position() + footer_bytes_; }
  std::int64_t footer_bytes() const override { return footer_bytes_; }

  Result<std::int64_t> Finish() override {
    return Catching(kFailure, [&]() -> Result<std::int64_t> {
      PARQUET_THROW_NOT_OK(sink_->Write(footer_.Finish(layout_.footer_keys)));
      PARQUET_THROW_NOT_OK(sink_->Write(kMagic));
      SKEP_TRY(sink_->Drain());
      return footer_.rows();
    });
  }

 private:
  // Returns the chunk's size before compression.
  std::int64_t WriteColumn(const EncodedColumn& column,
                           const parquet::ColumnChunkMetaDataBuilder& entry) {
    // A builder takes the codec from its properties, and the file's has one set for all row groups.
    // So a second builder, with this chunk's codec, fills in the same footer entry.
    const auto& properties = column.compressed ? layout_.compressed : layout_.uncompressed;
    const auto metadata = parquet::ColumnChunkMetaDataBuilder::Make(
        properties, entry.descr(), const_cast<void*>(entry.contents()));
    SetStatistics(column, *metadata);

    const ParquetCodec& codec = column.compressed ? layout_.codec : kParquetCodecs.back();
    const auto pages = parquet::PageWriter::Open(
        sink_, codec.type, metadata.get(),
        /*row_group_ordinal=*/-1, /*column_chunk_ordinal=*/-1, arrow::default_memory_pool(),
        /*buffered_row_group=*/false, /*header_encryptor=*/nullptr, /*data_encryptor=*/nullptr,
        /*page_write_checksum_enabled=*/false, /*column_index_builder=*/nullptr,
        /*offset_index_builder=*/nullptr, arrow::util::CodecOptions(codec.level));
    const bool has_dictionary = column.dictionary != nullptr;
    std::int64_t bytes = 0;
    if (has_dictionary) {
      bytes += pages->WriteDictionaryPage(parquet::DictionaryPage(
          column.dictionary, column.dictionary_entries, Encoding::PLAIN_DICTIONARY));
    }
    for (const EncodedPage& page : column.pages) {
      bytes += pages->WriteDataPage(
          parquet::DataPageV1(page.body, page.levels,
                              page.uses_dictionary ? Encoding::PLAIN_DICTIONARY : Encoding::PLAIN,
                              Encoding::RLE, Encoding::RLE, page.uncompressed_bytes));
    }
    pages->Close(has_dictionary, has_dictionary && !column.pages.back().uses_dictionary);
    return bytes;
  }

  const Layout& layout_;
  std::shared_ptr<FileSink> sink_;
  FooterBuilder footer_;
  std::int64_t footer_bytes_ = 0;
};

class ParquetEncoder final : public FormatEncoder {
 public:
  ParquetEncoder(std::span<const Field> columns, const ParquetCodec& codec,
                 const FileConventions& conventions, ValueRules values)
      : columns_(columns.begin(), columns.end()),
        stored_(AlignFields(columns, conventions.fields)),
        rules_{.may_use_dictionary = !conventions.plain_values, .values = std::move(values)},
        layout_{.codec = codec,
                .leaves = LeafPaths(columns),
                .compressed = MakeProperties(codec.type, conventions),
                .uncompressed = MakeProperties(Compression::UNCOMPRESSED, conventions)} {
    layout_.schema.Init(ParquetFileSchema(columns, stored_));
    layout_.footer_keys = FooterKeys(layout_.schema, conventions, stored_);
  }

  Result<void> CheckRows(const arrow::RecordBatch& rows, const RowChunk& chunk) const override {
    return CheckStoredValues(rows, chunk, columns_, stored_, rules_.values);
  }

  std::string extension() const override { return std::string(layout_.codec.extension); }

  Result<std::unique_ptr<EncodedBlock>> Encode(std::span<const RowSlice> rows,
                                               ThreadPool& pool) const override {
    const RowGroupPlan plan(rows, std::ssize(layout_.leaves));
    auto group = std::make_unique<RowGroup>();
    group->rows = plan.rows;
    group->columns.resize(layout_.leaves.size());
    const auto encode = [&](std::size_t leaf) {
      return Catching(kFailure, [&]() -> Result<void> {
        const auto codec = parquet::GetCodec(layout_.codec.type, layout_.codec.level);
        ColumnRules rules = rules_;
        rules.codec = codec.get();
        group->columns[leaf] = EncodeColumn(plan, layout_.leaves[leaf],
                                            *layout_.schema.Column(static_cast<int>(leaf)), rules);
        return {};
      });
    };
    const std::size_t leaves = layout_.leaves.size();
    if (plan.pages.size() <= 1) {
      SKEP_TRY(ParallelFor(leaves, 1, encode));
      return group;
    }
    // The largest columns start first, so that the threads end together.
    std::vector<std::size_t> order(leaves);
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t leaf) {
      return LeafBytes(layout_.leaves[leaf], rows.front());
    });
    SKEP_TRY(ShareWork(pool, leaves, [&](std::size_t step) { return encode(order[step]); }));
    return group;
  }

  Result<std::unique_ptr<FileEncoder>> StartFile(ByteSink& file) const override {
    return Catching(kFailure, [&]() -> Result<std::unique_ptr<FileEncoder>> {
      return std::make_unique<ParquetFile>(layout_, file);
    });
  }

 private:
  std::vector<Field> columns_;
  std::vector<StoredField> stored_;
  ColumnRules rules_;
  Layout layout_;
};

}  // namespace

Result<std::unique_ptr<FormatEncoder>> MakeParquetEncoder(std::span<const Field> columns,
                                                          const EncoderOptions& options) {
  SKEP_ASSIGN(const ParquetCodec found, FindParquetCodec(options.codec));
  const FileConventions& conventions = options.conventions;
  SKEP_ASSIGN(const TimeZone zone, TimeZone::Find(options.timezone));
  ValueRules values{.local_int96 = conventions.local_int96,
                    .julian_dates = conventions.julian.dates,
                    .julian_int96 = conventions.julian.int96,
                    .may_truncate = conventions.truncate_times};
  SKEP_ASSIGN(values.wall_clock_zone, TimeZone::Find(conventions.wall_clock_zone));
  if (values.julian_dates || values.julian_int96) values.julian = conventions.julian.Times(zone);
  return Catching(kFailure, [&]() -> Result<std::unique_ptr<FormatEncoder>> {
    return std::make_unique<ParquetEncoder>(columns, found, conventions, values);
  });
}

}  // namespace skep
