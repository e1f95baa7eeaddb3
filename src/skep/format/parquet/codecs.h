#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include <arrow/util/compression.h>
#include <fmt/format.h>

#include "skep/base/result.h"
#include "skep/base/text.h"

// The codecs in which skep writes Parquet. For source files only: it includes Arrow.
namespace skep {

struct ParquetCodec {
  std::string_view name;
  std::string_view extension;
  int number = 0;  // In a footer.
  arrow::Compression::type type;
  int level = arrow::util::kUseDefaultCompressionLevel;
};

// The first is the default, and the last is none. Arrow's LZ4 is the format's LZ4_RAW.
inline constexpr auto kParquetCodecs = std::to_array<ParquetCodec>({
    {"snappy", ".snappy.parquet", 1, arrow::Compression::SNAPPY},
    {"gzip", ".gz.parquet", 2, arrow::Compression::GZIP, 6},
    {"zstd", ".zstd.parquet", 6, arrow::Compression::ZSTD, 3},
    {"lz4", ".lz4raw.parquet", 7, arrow::Compression::LZ4},
    {"lz4_raw", ".lz4raw.parquet", 7, arrow::Compression::LZ4},
    {"none", ".parquet", 0, arrow::Compression::UNCOMPRESSED},
    {"uncompressed", ".parquet", 0, arrow::Compression::UNCOMPRESSED},
});

// The default for an empty name.
inline Result<ParquetCodec> FindParquetCodec(std::string_view name) {
  if (name.empty()) return kParquetCodecs.front();
  const auto* found = std::ranges::find(kParquetCodecs, name, &ParquetCodec::name);
  if (found != kParquetCodecs.end()) return *found;
  return Fail(ErrorCode::kUsage,
              fmt::format("skep cannot write Parquet with the codec {}", Quote(name)),
              "pass --codec snappy, gzip, zstd, lz4 or none");
}

}  // namespace skep
