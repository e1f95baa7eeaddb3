#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "skep/merge/parquet/source.h"

namespace parquet {
class ColumnDescriptor;
}  // namespace parquet

namespace skep::parquet_merge {

// A page of an input that can go into a rewritten chunk without being compressed again: version 1,
// in Snappy, with levels in RLE and values in PLAIN.
struct KeptPage {
  std::shared_ptr<arrow::Buffer> body;  // Compressed.
  std::int64_t uncompressed_bytes = 0;
};

// Nothing unless all of `chunk` is one such page, and `codec` is Snappy's number too. The body is
// not checked: that is left to decoding it.
std::optional<KeptPage> FindKeptPage(const Source& source, const Chunk& chunk,
                                     const parquet::ColumnDescriptor& column, int codec);

}  // namespace skep::parquet_merge
