#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "skep/format/parquet/codecs.h"
#include "skep/merge/parquet/page_cutter.h"

namespace arrow::io {
class BufferOutputStream;
}  // namespace arrow::io

namespace parquet {
class BlockSplitBloomFilter;
class ColumnIndexBuilder;
class OffsetIndexBuilder;
class WriterProperties;
}  // namespace parquet

namespace skep::parquet_merge {

struct EncodedChunk {
  Chunk chunk;
  std::unique_ptr<InputFile> bytes;  // What the chunk's offsets refer to.
};

// What the chunks that become one have between them.
struct ChunkInputs {
  // Of which `share` goes into it.
  void Add(const Chunk& chunk, double share, parquet::Type::type type);
  // For so large a share of their rows.
  ChunkInputs Scaled(double share) const;
  // `codec` is null to keep theirs.
  const ParquetCodec& ChooseCodec(const ParquetCodec* codec) const;
  // `values` are those of `sampled_levels` of them.
  bool WantDictionary(std::span<const std::string_view> values, std::int64_t sampled_levels,
                      parquet::Type::type type) const;

  std::int64_t levels = 0;
  std::int64_t bytes = 0;
  std::int64_t uncompressed_bytes = 0;
  int first_codec = 0;  // That compresses.
  parquet::Encoding::type encoding = parquet::Encoding::PLAIN;
  bool dictionary = false;
  bool page_index = false;
  bool some_bloom_filters = false;
  bool all_bloom_filters = true;
};

// Encodes a chunk into memory, with a page index if any of its inputs has one, and likewise a bloom
// filter where that is safe. Throws as the Parquet library does.
class ChunkWriter {
 public:
  ChunkWriter(const parquet::ColumnDescriptor& column, const ChunkInputs& inputs,
              const ParquetCodec& codec, bool use_dictionary);
  ChunkWriter(const ChunkWriter&) = delete;
  ~ChunkWriter();

  void Write(const Batch& batch);
  // For kept pages.
  PageCutter& cutter() { return *cutter_; }
  Result<EncodedChunk> Finish();

 private:
  template <typename Part>
  Range Append(Part& part);

  bool page_index_;
  bool bounds_hold_;
  std::int64_t values_ = 0;
  std::shared_ptr<parquet::WriterProperties> properties_;
  std::unique_ptr<parquet::ColumnChunkMetaDataBuilder> metadata_;
  std::unique_ptr<parquet::ColumnIndexBuilder> column_index_;
  std::unique_ptr<parquet::OffsetIndexBuilder> offset_index_;
  std::unique_ptr<parquet::BlockSplitBloomFilter> bloom_filter_;
  std::shared_ptr<arrow::io::BufferOutputStream> sink_;
  std::unique_ptr<parquet::PageWriter> pages_;
  std::unique_ptr<PageCutter> cutter_;
};

}  // namespace skep::parquet_merge
