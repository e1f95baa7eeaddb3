#include "skep/merge/parquet/chunk_writer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <arrow/io/memory.h>
#include <arrow/util/float16.h>
#include <parquet/bloom_filter.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>

#include "skep/format/parquet/dictionary_choice.h"
#include "skep/format/parquet/field_ids.h"
#include "skep/merge/parquet/physical_type.h"
#include "skep/thrift/wire.h"

namespace skep::parquet_merge {
namespace {

using parquet::Encoding;

// The size of a page has 31 bits, and readers hold a dictionary whole.
constexpr std::int64_t kLargestDictionary = 128 * kMiB;
constexpr double kBloomFalsePositives = 0.01;
constexpr std::uint32_t kLargestBloomFilter = 4 * kMiB;

// Of the encodings that not every reader knows, those that keep a column of `type` small.
bool IsWorthKeeping(int encoding, parquet::Type::type type) {
  using parquet::Type;
  return (encoding == Encoding::DELTA_BINARY_PACKED &&
          (type == Type::INT32 || type == Type::INT64)) ||
         (encoding == Encoding::DELTA_BYTE_ARRAY && type == Type::BYTE_ARRAY) ||
         (encoding == Encoding::BYTE_STREAM_SPLIT && (type == Type::FLOAT || type == Type::DOUBLE));
}

// DuckDB probes a bloom filter wrongly for raw bytes and for -0.0, and then skips the row group. A
// new filter could hide rows that the old ones let through by chance, or that had none.
bool GetsBloomFilter(const parquet::ColumnDescriptor& column, bool some_had, bool all_had) {
  using parquet::Type;
  const parquet::LogicalType& logical = *column.logical_type();
  const Type::type type = column.physical_type();
  const bool is_integer =
      (type == Type::INT32 || type == Type::INT64) && (logical.is_none() || logical.is_int());
  if (is_integer || logical.is_string()) return some_had;
  const bool is_raw_or_float = type != Type::INT96 && (logical.is_none() || logical.is_float16());
  return all_had && !is_raw_or_float;
}

bool HasNan(const Batch& batch) {
  return VisitPhysical(batch.column->physical_type(), [&]<typename Tag>(Tag) {
    using Value = Tag::c_type;
    const std::span values(reinterpret_cast<const Value*>(batch.values), batch.count);
    if constexpr (std::is_floating_point_v<Value>) {
      return std::ranges::any_of(values, [](Value value) { return std::isnan(value); });
    } else if constexpr (std::is_same_v<Tag, parquet::FLBAType>) {
      return batch.column->logical_type()->is_float16() &&
             std::ranges::any_of(values, [](const Value& value) {
               return arrow::util::Float16::FromLittleEndian(value.ptr).is_nan();
             });
    } else {
      return false;
    }
  });
}

std::int64_t ShareOf(std::int64_t whole, double share) {
  return std::llround(share * static_cast<double>(whole));
}

}  // namespace

void ChunkInputs::Add(const Chunk& chunk, double share, parquet::Type::type type) {
  levels += ShareOf(chunk.levels, share);
  bytes += ShareOf(chunk.pages.bytes, share);
  uncompressed_bytes += ShareOf(chunk.uncompressed_bytes, share);
  if (first_codec == 0) first_codec = chunk.codec;
  page_index |= chunk.offset_index.bytes > 0;
  some_bloom_filters |= chunk.has_bloom_filter;
  all_bloom_filters &= chunk.has_bloom_filter;
  for (std::uint32_t rest = chunk.encodings; rest != 0; rest &= rest - 1) {
    const int used = std::countr_zero(rest);
    if (IsWorthKeeping(used, type)) encoding = static_cast<Encoding::type>(used);
    dictionary |= used == Encoding::PLAIN_DICTIONARY || used == Encoding::RLE_DICTIONARY;
  }
}

ChunkInputs ChunkInputs::Scaled(double share) const {
  ChunkInputs part = *this;
  for (std::int64_t* count : {&part.levels, &part.bytes, &part.uncompressed_bytes})
    *count = ShareOf(*count, share);
  return part;
}

const ParquetCodec& ChunkInputs::ChooseCodec(const ParquetCodec* codec) const {
  if (codec != nullptr) return *codec;
  const auto* found = std::ranges::find(kParquetCodecs, first_codec, &ParquetCodec::number);
  return found != kParquetCodecs.end() ? *found : kParquetCodecs.front();
}

bool ChunkInputs::WantDictionary(std::span<const std::string_view> values,
                                 std::int64_t sampled_levels, parquet::Type::type type) const {
  if (type == parquet::Type::BOOLEAN) return false;
  if (values.empty()) return dictionary;

  const auto plain_bytes = [&](std::span<const std::string_view> some) {
    std::size_t sum = type == parquet::Type::BYTE_ARRAY ? some.size() * sizeof(std::int32_t) : 0;
    for (const std::string_view value : some) sum += value.size();
    return sum;
  };
  const double scale =
      std::max(1.0, static_cast<double>(levels) / static_cast<double>(sampled_levels));
  // Where each input repeats a few values of its own, the dictionary is large but PLAIN is larger.
  const bool plain_would_swell = dictionary && encoding == Encoding::PLAIN &&
                                 scale * static_cast<double>(plain_bytes(values)) >
                                     2 * static_cast<double>(uncompressed_bytes);
  return plain_would_swell || IsWorthDictionary<std::string_view>(values, scale, plain_bytes);
}

ChunkWriter::ChunkWriter(const parquet::ColumnDescriptor& column, const ChunkInputs& inputs,
                         const ParquetCodec& codec, bool use_dictionary)
    : page_index_(inputs.page_index),
      // A footer can name an order in which the library does not compute bounds.
      bounds_hold_(column.column_order().get_order() != parquet::ColumnOrder::UNKNOWN),
      column_index_(parquet::ColumnIndexBuilder::Make(&column)),
      offset_index_(parquet::OffsetIndexBuilder::Make()) {
  properties_ = parquet::WriterProperties::Builder()
                    .version(parquet::ParquetVersion::PARQUET_1_0)
                    ->compression(codec.type)
                    ->build();
  metadata_ = parquet::ColumnChunkMetaDataBuilder::Make(properties_, &column);

  if (GetsBloomFilter(column, inputs.some_bloom_filters, inputs.all_bloom_filters)) {
    bloom_filter_ = std::make_unique<parquet::BlockSplitBloomFilter>();
    bloom_filter_->Init(std::min(
        kLargestBloomFilter,
        parquet::BlockSplitBloomFilter::OptimalNumOfBytes(inputs.levels, kBloomFalsePositives)));
  }
  PARQUET_ASSIGN_OR_THROW(sink_,
                          arrow::io::BufferOutputStream::Create(inputs.bytes * 9 / 8, Allocator()));
  // The library takes a dictionary at offset zero for none.
  PARQUET_THROW_NOT_OK(sink_->Write(kMagic));
  // With a column index, no bounds go into page headers, from where they cannot be removed.
  pages_ = parquet::PageWriter::Open(
      sink_, codec.type, metadata_.get(), /*row_group_ordinal=*/-1, /*column_chunk_ordinal=*/-1,
      Allocator(), /*buffered_row_group=*/false, /*header_encryptor=*/nullptr,
      /*data_encryptor=*/nullptr, /*page_write_checksum_enabled=*/true, column_index_.get(),
      offset_index_.get(), arrow::util::CodecOptions(codec.level));
  // With the usual limit, a chunk could fall back to many times the size of its inputs.
  const std::int64_t dictionary_bytes =
      std::clamp(inputs.uncompressed_bytes, kDictionaryBytes, kLargestDictionary);
  cutter_ = PageCutter::Make({.dictionary_bytes = use_dictionary ? dictionary_bytes : 0,
                              .encoding = inputs.encoding,
                              .bloom_filter = bloom_filter_.get()},
                             *pages_, *metadata_);
}

ChunkWriter::~ChunkWriter() = default;

void ChunkWriter::Write(const Batch& batch) {
  cutter_->Write(batch);
  // The library leaves NaN out of its bounds, but to Spark NaN is the greatest number.
  if (HasNan(batch)) bounds_hold_ = false;
  values_ += batch.count;
}

template <typename Part>
Range ChunkWriter::Append(Part& part) {
  const std::int64_t start = *sink_->Tell();
  part.WriteTo(sink_.get());
  return {start, *sink_->Tell() - start};
}

Result<EncodedChunk> ChunkWriter::Finish() {
  cutter_->Close();
  const Range offset_index = page_index_ ? Append(*offset_index_) : Range{};
  const Range column_index = page_index_ && bounds_hold_ ? Append(*column_index_) : Range{};
  if (bloom_filter_) bloom_filter_->FoldToTargetFpp(kBloomFalsePositives);
  const Range bloom_filter = bloom_filter_ ? Append(*bloom_filter_) : Range{};
  const Range entry = Append(*metadata_);
  PARQUET_ASSIGN_OR_THROW(const auto bytes, sink_->Finish());

  auto encoded_entry = std::string_view(*bytes).substr(entry.offset);
  SKEP_ASSIGN(thrift::Struct fields, thrift::TakeCompact(encoded_entry));
  Chunk chunk = Chunk::From(std::move(fields));
  chunk.offset_index = offset_index;
  chunk.column_index = column_index;
  if (bloom_filter_) chunk.column().Set(column_field::kBloomOffset, {bloom_filter.offset});
  // Old Java readers take missing bounds for zeros, so values without bounds get no statistics.
  const auto* statistics = chunk.column().Find<thrift::Struct>(column_field::kStatistics);
  const bool bounded = bounds_hold_ && statistics != nullptr &&
                       statistics->Has(statistics_field::kMinimum) &&
                       statistics->Has(statistics_field::kMaximum);
  if (values_ > 0 && !bounded) chunk.column().Erase(column_field::kStatistics);
  return EncodedChunk{std::move(chunk), FileInMemory(bytes)};
}

}  // namespace skep::parquet_merge
