#pragma once

#include <cstdint>
#include <memory>

#include <parquet/types.h>

#include "skep/merge/parquet/chunk_cursor.h"
#include "skep/merge/parquet/kept_page.h"

namespace parquet {
class BloomFilter;
class ColumnChunkMetaDataBuilder;
class PageWriter;
}  // namespace parquet

namespace skep::parquet_merge {

struct PageOptions {
  // Values go into a dictionary until it is this large; 0 for none. The rest are in `encoding`.
  std::int64_t dictionary_bytes = 0;
  parquet::Encoding::type encoding = parquet::Encoding::PLAIN;
  parquet::BloomFilter* bloom_filter = nullptr;  // Gets every value.
};

// Cuts the stored values of a merged chunk into pages that start with a row, gives each its bounds,
// and writes them as they fill. Throws as the library does.
class PageCutter {
 public:
  // `pages` must write to `metadata`, and both must outlive the cutter.
  static std::unique_ptr<PageCutter> Make(const PageOptions& options, parquet::PageWriter& pages,
                                          parquet::ColumnChunkMetaDataBuilder& metadata);
  virtual ~PageCutter() = default;

  virtual void Write(const Batch& batch) = 0;
  // The batches between these two must be all the values of `page`, which is then written in their
  // place, unless values are going into a dictionary or into another encoding than PLAIN.
  virtual void BeginKept(KeptPage page) = 0;
  virtual void EndKept() = 0;
  // Sets the chunk's statistics and closes `pages`.
  virtual void Close() = 0;
};

}  // namespace skep::parquet_merge
