#include "skep/format/compression/stream.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/compression/compressed_input.h"
#include "skep/format/compression/hadoop_blocks.h"
#include "skep/format/compression/members.h"

namespace skep {
namespace {

struct Spelling {
  Compression compression;
  std::string_view name;
  std::string_view extension;
};

constexpr auto kSpellings = std::to_array<Spelling>({
    {Compression::kNone, "none", ""},
    {Compression::kGzip, "gzip", ".gz"},
    {Compression::kDeflate, "deflate", ".deflate"},
    {Compression::kBzip2, "bzip2", ".bz2"},
    {Compression::kZstd, "zstd", ".zst"},
    {Compression::kSnappy, "snappy", ".snappy"},
    {Compression::kLz4, "lz4", ".lz4"},
});

const Spelling& SpellingOf(Compression compression) {
  return *std::ranges::find(kSpellings, compression, &Spelling::compression);
}

class FileSource final : public ByteSource {
 public:
  explicit FileSource(std::unique_ptr<InputFile> file) : file_(std::move(file)) {}

  Result<std::size_t> Read(std::span<char> into) override {
    const std::int64_t count = std::min<std::int64_t>(std::ssize(into), file_->size() - offset_);
    if (count > 0) SKEP_TRY(file_->ReadAt(offset_, into.first(count)));
    offset_ += count;
    return static_cast<std::size_t>(count);
  }

 private:
  std::unique_ptr<InputFile> file_;
  std::int64_t offset_ = 0;
};

}  // namespace

Compression CompressionOfName(std::string_view name) {
  for (const Spelling& each : kSpellings) {
    if (!each.extension.empty() && name.ends_with(each.extension)) return each.compression;
  }
  return Compression::kNone;
}

std::string_view ExtensionOf(Compression compression) { return SpellingOf(compression).extension; }

std::string_view ToString(Compression compression) { return SpellingOf(compression).name; }

Result<Compression> ParseCompression(std::string_view name) {
  if (name == "uncompressed") return Compression::kNone;
  if (name == "zlib") return Compression::kDeflate;
  const auto* found = std::ranges::find(kSpellings, name, &Spelling::name);
  if (found != kSpellings.end()) return found->compression;
  return Fail(ErrorCode::kUsage, fmt::format("{} is not a codec for text files", Quote(name)),
              "use none, gzip, deflate, bzip2, zstd, snappy or lz4");
}

std::unique_ptr<ByteSource> ReadInOrder(std::unique_ptr<InputFile> file) {
  return std::make_unique<FileSource>(std::move(file));
}

std::unique_ptr<ByteSource> Decompress(std::unique_ptr<ByteSource> source, Compression compression,
                                       std::string name) {
  if (compression == Compression::kNone) return source;
  CompressedInput input(std::move(source), compression, std::move(name));
  const bool framed = compression == Compression::kSnappy || compression == Compression::kLz4;
  return framed ? ReadHadoopBlocks(std::move(input)) : ReadMembers(std::move(input));
}

}  // namespace skep
