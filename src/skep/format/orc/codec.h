#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"

namespace skep {

// The numbers are those in a file's postscript.
enum class OrcCodec : std::uint8_t { kNone = 0, kZlib = 1, kSnappy = 2, kLz4 = 4, kZstd = 5 };

// The plain bytes in each compressed chunk but a stream's last. Hive's and Spark's default.
inline constexpr std::uint64_t kOrcChunkBytes = 256 << 10;

// `name` is in lower case, and empty for the default. Fails with kUsage.
Result<OrcCodec> FindOrcCodec(std::string_view name);

// The end of a file's name, as Spark has it: ".zlib.orc".
std::string_view OrcExtension(OrcCodec codec);

// Appends `plain` to `out` as one stream. Returns where in the stream each chunk begins, and then
// its length; nothing for kNone, which has no chunks.
std::vector<std::uint64_t> AppendOrcStream(OrcCodec codec, std::string_view plain, std::string& out,
                                           std::size_t chunk_bytes = kOrcChunkBytes);

// Takes the first chunk off `stream`, and appends its at most `chunk_bytes` plain bytes to `out`.
// Not for kNone. Throws if the chunk is damaged.
void ExpandOrcChunk(OrcCodec codec, std::size_t chunk_bytes, std::string_view& stream,
                    std::string& out);

}  // namespace skep
