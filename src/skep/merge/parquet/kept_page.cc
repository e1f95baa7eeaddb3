#include "skep/merge/parquet/kept_page.h"

#include <string_view>

#include <arrow/buffer.h>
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

}  // namespace

std::optional<KeptPage> FindKeptPage(const Source& source, const Chunk& chunk,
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
  return KeptPage{.body = arrow::SliceBuffer(pages, pages->size() - std::ssize(body)),
                  .uncompressed_bytes = header->Or(page_field::kUncompressedBytes, -1)};
}

}  // namespace skep::parquet_merge
