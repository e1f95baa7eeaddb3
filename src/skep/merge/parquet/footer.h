#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/storage/store.h"
#include "skep/thrift/value.h"

namespace skep::parquet_merge {

inline constexpr std::string_view kMagic = "PAR1";
// Thrift's default limit on a message, and so that of most readers.
inline constexpr std::int64_t kMostFooterBytes = 100'000'000;
inline constexpr std::int64_t kMostFooterValues = 32'000'000;

struct Range {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;

  // `outer` must be a real range; this one may hold any numbers.
  bool Within(Range outer) const {
    return offset >= outer.offset && bytes >= 0 && bytes <= outer.bytes &&
           offset - outer.offset <= outer.bytes - bytes;
  }
};

// Writers say "no dictionary", and also "it is at the data offset", with zero or with nothing.
inline Range PageRange(std::int64_t dictionary_offset, std::int64_t data_offset,
                       std::int64_t bytes) {
  const bool dictionary_first = dictionary_offset > 0 && dictionary_offset < data_offset;
  return {dictionary_first ? dictionary_offset : data_offset, bytes};
}

// One column of one row group.
struct Chunk {
  // Takes the numbers from a ColumnChunk that has its ColumnMetaData, and checks none.
  static Chunk From(thrift::Struct entry);

  const thrift::Struct& column() const;
  thrift::Struct& column();

  thrift::Struct entry;
  Range pages;
  Range offset_index;  // Of no bytes if there is none, like the next.
  Range column_index;
  std::int64_t uncompressed_bytes = 0;
  std::int64_t levels = 0;  // Values, NULLs and empty lists.
  int codec = 0;
  std::uint32_t encodings = 0;  // A bit for each of the first 32.
  bool has_bloom_filter = false;
};

struct RowGroup {
  thrift::Struct entry;  // Without its chunks.
  std::vector<Chunk> chunks;
  std::int64_t rows = 0;
  std::int64_t bytes = 0;
  std::int64_t uncompressed_bytes = 0;
};

struct Footer {
  std::string encoded;
  thrift::Struct fields;         // Without the row groups and the row count.
  std::vector<RowGroup> groups;  // Those that have rows. Their pages lie within the file.
  std::int64_t rows = 0;
  std::int64_t page_bytes = 0;
};

// kCorrupt for a damaged file; kRefused for one that is encrypted or past a limit.
Result<Footer> ReadFooter(InputFile& file, const std::string& name);
Result<std::string> ReadEncodedFooter(InputFile& file, const std::string& name);

Result<std::string> ReadRange(InputFile& file, Range range);

Failure Damaged(const std::string& name, std::string_view reason);

}  // namespace skep::parquet_merge
