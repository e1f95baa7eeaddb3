#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "skep/merge/parquet/source.h"

namespace parquet {
class ColumnDescriptor;
}  // namespace parquet

namespace skep::parquet_merge {

// A page of an input that can go into a rewritten chunk without being compressed again: version 1,
// in Snappy, with levels in RLE and values in PLAIN.
struct KeptPage {
  // What its footer says of a page that is as its writer left it, so that it need not be decoded.
  struct Summary {
    std::int64_t rows = 0;
    std::int64_t nulls = 0;
    std::string minimum;  // In PLAIN, without a length. Empty for a type that has no order.
    std::string maximum;
  };

  std::shared_ptr<arrow::Buffer> body;  // Compressed.
  std::int64_t uncompressed_bytes = 0;
  std::optional<Summary> summary;
};

// Nothing unless all of `chunk` is one such page, and `codec` is Snappy's number too. `chunk` has
// `rows`. Without a summary, the body is not checked: that is left to decoding it.
std::optional<KeptPage> FindKeptPage(const Source& source, const Chunk& chunk, std::int64_t rows,
                                     const parquet::ColumnDescriptor& column, int codec);

// For a row group that is to be rewritten: frees the entries of the chunks that have no page to
// keep, which for tiny chunks take more memory than their pages. Unless it `trusts_bounds`, the
// others lose their statistics, and get no summary.
void DropNeedlessEntries(RowGroup& group, bool trusts_bounds);

}  // namespace skep::parquet_merge
