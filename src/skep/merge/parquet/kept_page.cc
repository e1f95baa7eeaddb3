#include "skep/merge/parquet/kept_page.h"

#include <string_view>

#include <arrow/buffer.h>
#include <isa-l/crc.h>
#include <parquet/schema.h>

#include "skep/base/units.h"
#include "skep/format/parquet/field_ids.h"
#include "skep/thrift/wire.h"

namespace skep::parquet_merge {
namespace {

// Snappy compresses 64 KiB at a time, so it gains little from pages larger than this. The other
// codecs do gain.
constexpr int kSnappyNumber = 1;
constexpr std::int64_t kSmallestKeptPage = 16 * kKiB;

bool MatchesChecksum(const thrift::Struct& header, std::string_view body) {
  const auto* const checksum = header.Find<std::int32_t>(page_field::kChecksum);
  return checksum != nullptr &&
         static_cast<std::uint32_t>(*checksum) ==
             crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(body.data()), body.size());
}

// Only decoding counts the rows of lists, and finds a NaN. Writers have erred about the order of
// all but signed integers and plain bytes.
std::optional<KeptPage::Summary> Summarize(const Chunk& chunk, std::int64_t rows,
                                           const parquet::ColumnDescriptor& column) {
  using parquet::SortOrder;
  using parquet::Type;
  if (column.max_repetition_level() > 0 || chunk.levels != rows) return std::nullopt;
  const Type::type type = column.physical_type();
  const SortOrder::type order = column.sort_order();
  const auto* const statistics = chunk.column().Find<thrift::Struct>(column_field::kStatistics);
  // Its NULLs go into no statistics.
  if (type == Type::INT96 && order == SortOrder::UNKNOWN) return KeptPage::Summary{.rows = rows};
  if (statistics == nullptr ||
      column.column_order().get_order() != parquet::ColumnOrder::TYPE_DEFINED_ORDER)
    return std::nullopt;
  const auto nulls = statistics->Or<std::int64_t>(statistics_field::kNulls, -1);
  const auto* const minimum = statistics->Find<std::string>(statistics_field::kMinimum);
  const auto* const maximum = statistics->Find<std::string>(statistics_field::kMaximum);
  if (nulls < 0 || nulls >= rows || minimum == nullptr || maximum == nullptr) return std::nullopt;
  const auto is_integer = [&](Type::type wanted, std::size_t bytes) {
    return type == wanted && order == SortOrder::SIGNED && minimum->size() == bytes &&
           maximum->size() == bytes;
  };
  const bool is_bytes =
      type == Type::BYTE_ARRAY && order == SortOrder::UNSIGNED && *minimum <= *maximum;
  if (!is_bytes && !is_integer(Type::INT32, 4) && !is_integer(Type::INT64, 8)) return std::nullopt;
  return KeptPage::Summary{.rows = rows, .nulls = nulls, .minimum = *minimum, .maximum = *maximum};
}

}  // namespace

std::optional<KeptPage> FindKeptPage(const Source& source, const Chunk& chunk, std::int64_t rows,
                                     const parquet::ColumnDescriptor& column, int codec) {
  if (codec != kSnappyNumber || chunk.codec != codec) return std::nullopt;
  if (chunk.uncompressed_bytes < kSmallestKeptPage) return std::nullopt;
  const std::shared_ptr<arrow::Buffer> pages = source.Held(chunk.pages);
  if (!pages) return std::nullopt;
  std::string_view body(*pages);
  const auto header = thrift::TakeCompact(body);
  const auto* data = header ? header->Find<thrift::Struct>(page_field::kData) : nullptr;
  if (data == nullptr) return std::nullopt;

  const auto is_rle = [&](thrift::FieldId levels) {
    return data->Or(levels, -1) == parquet::Encoding::RLE;
  };
  const bool fits =
      header->Or(page_field::kType, -1) == parquet::PageType::DATA_PAGE &&
      header->Or(page_field::kBytes, -1) == std::ssize(body) &&
      data->Or(data_page_field::kLevels, -1) == chunk.levels &&
      data->Or(data_page_field::kEncoding, -1) == parquet::Encoding::PLAIN &&
      (column.max_definition_level() == 0 || is_rle(data_page_field::kDefinitionEncoding)) &&
      (column.max_repetition_level() == 0 || is_rle(data_page_field::kRepetitionEncoding));
  if (!fits) return std::nullopt;
  KeptPage page{.body = arrow::SliceBuffer(pages, pages->size() - std::ssize(body)),
                .uncompressed_bytes = header->Or(page_field::kUncompressedBytes, -1)};
  // The checksum leaves out the header, of which this is all that is not checked above.
  const std::int64_t header_bytes = pages->size() - std::ssize(body);
  if (header_bytes + page.uncompressed_bytes == chunk.uncompressed_bytes &&
      MatchesChecksum(*header, body))
    page.summary = Summarize(chunk, rows, column);
  return page;
}

void DropNeedlessEntries(RowGroup& group, bool trusts_bounds) {
  for (Chunk& chunk : group.chunks) {
    if (!trusts_bounds) chunk.column().Erase(column_field::kStatistics);
    if (chunk.uncompressed_bytes < kSmallestKeptPage) chunk.entry = {};
  }
}

}  // namespace skep::parquet_merge
