#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "skep/base/result.h"
#include "skep/format/compression/stream.h"

// What a name and the first bytes say about an input.
namespace skep {

enum class InputFormat : std::uint8_t { kJson, kCsv, kTsv, kParquet, kOrc, kArrow, kAvro };

// How much of an input's start these functions want.
inline constexpr std::size_t kHeadBytes = 256;

// The value of --input-format; nothing if it is empty. Fails with kUsage.
Result<std::optional<InputFormat>> ParseInputFormat(std::string_view text);

// By the first bytes, or by the name for the codecs that have no signature.
Compression DetectCompression(std::string_view name, std::string_view head);

// By the extension, else by the uncompressed `head`. Nothing if neither tells.
std::optional<InputFormat> DetectFormat(std::string_view name, std::string_view head);

// Whether the first line has fields between delimiters, and is not the start of JSON.
bool LooksDelimited(std::string_view head);

}  // namespace skep
