#include "skep/format/compression/hadoop_blocks.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include <fmt/format.h>
#include <lz4.h>
#include <snappy.h>

#include "skep/base/units.h"
#include "skep/format/compression/byte_order.h"

namespace skep {
namespace {

// What Hadoop's writer puts in a chunk, so that it stays within 256 KiB even if it grows.
constexpr std::size_t kSnappyChunk = 218'422;
constexpr std::size_t kLz4Chunk = 261'100;
constexpr std::size_t kHadoopBuffer = 256 * kKiB;

// For reading: that buffer is a setting, which some raise.
constexpr std::size_t kLargestChunk = 64 * kMiB;
constexpr std::size_t kLargestBlock = std::numeric_limits<std::int32_t>::max();
// Neither codec makes more of one byte.
constexpr std::size_t kGreatestRatio = 255;

// How the files of the codecs' own command-line tools begin.
constexpr std::size_t kSnappyToolMagic = 0xFF060000;
constexpr std::size_t kLz4ToolMagic = 0x04224D18;

class BlockSource final : public ByteSource {
 public:
  explicit BlockSource(CompressedInput input) : input_(std::move(input)) {}

  Result<std::size_t> Read(std::span<char> into) override {
    while (unread_.empty()) {
      if (block_rest_ > 0) {
        SKEP_TRY(ReadChunk());
        continue;
      }
      SKEP_TRY(input_.Want(1));
      if (input_.bytes().empty()) return 0;
      SKEP_TRY(StartBlock());
    }
    const std::size_t count = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(count);
    return count;
  }

 private:
  Result<std::string_view> Take(std::size_t count) {
    SKEP_TRY(input_.Want(count));
    if (input_.bytes().size() < count) return input_.CutShort();
    const std::string_view bytes(input_.bytes().data(), count);
    input_.Consume(count);
    return bytes;
  }

  Result<std::size_t> TakeLength() {
    SKEP_ASSIGN(const std::string_view bytes, Take(sizeof(std::uint32_t)));
    return LoadBigEndian(bytes.data());
  }

  Failure Absurd(std::size_t length) const {
    return input_.Damaged(fmt::format("a block claims to have {} bytes", length));
  }

  Result<void> StartBlock() {
    SKEP_ASSIGN(block_rest_, TakeLength());
    if (std::exchange(at_start_, false) &&
        (block_rest_ == kSnappyToolMagic || block_rest_ == kLz4ToolMagic)) {
      return input_.Damaged("it has the framing of the codec's command-line tool, not Hadoop's",
                            "decompress it with that tool first");
    }
    if (block_rest_ > kLargestBlock) return Absurd(block_rest_);
    if (block_rest_ > 0 && after_empty_block_) {
      return input_.Damaged("data follows an empty block, where Hadoop silently stops reading",
                            "it was probably joined from several files; restore those");
    }
    after_empty_block_ = block_rest_ == 0;
    return {};
  }

  Result<void> ReadChunk() {
    SKEP_ASSIGN(const std::size_t length, TakeLength());
    if (length > kLargestChunk) return Absurd(length);
    SKEP_ASSIGN(const std::string_view chunk, Take(length));
    const std::size_t most = std::min({block_rest_, kLargestChunk, length * kGreatestRatio});
    const std::size_t size = input_.compression() == Compression::kSnappy
                                 ? ExpandSnappy(chunk, most)
                                 : ExpandLz4(chunk, most);
    if (size == 0) return input_.Damaged("its data is damaged");
    unread_ = std::string_view(plain_).substr(0, size);
    block_rest_ -= size;
    return {};
  }

  // These two return the size of what they put in `plain_`; 0 for a damaged chunk.
  std::size_t ExpandSnappy(std::string_view chunk, std::size_t most) {
    std::size_t size = 0;
    if (!snappy::GetUncompressedLength(chunk.data(), chunk.size(), &size) || size > most) return 0;
    if (plain_.size() < size) plain_.resize(size);
    return snappy::RawUncompress(chunk.data(), chunk.size(), plain_.data()) ? size : 0;
  }

  std::size_t ExpandLz4(std::string_view chunk, std::size_t most) {
    if (plain_.size() < most) plain_.resize(most);
    return std::max(0, LZ4_decompress_safe(chunk.data(), plain_.data(),
                                           static_cast<int>(chunk.size()), static_cast<int>(most)));
  }

  CompressedInput input_;
  std::string plain_;
  std::string_view unread_;     // Of `plain_`.
  std::size_t block_rest_ = 0;  // Plain bytes that the block's further chunks must give.
  bool at_start_ = true;
  bool after_empty_block_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> ReadHadoopBlocks(CompressedInput input) {
  return std::make_unique<BlockSource>(std::move(input));
}

std::string ToHadoopBlocks(Compression compression, std::string_view plain) {
  const bool is_snappy = compression == Compression::kSnappy;
  std::string blocks;
  std::string chunk(kHadoopBuffer, '\0');
  while (!plain.empty()) {
    const std::string_view piece = plain.substr(0, is_snappy ? kSnappyChunk : kLz4Chunk);
    plain.remove_prefix(piece.size());
    std::size_t size = 0;
    if (is_snappy) {
      snappy::RawCompress(piece.data(), piece.size(), chunk.data(), &size);
    } else {
      size = LZ4_compress_default(piece.data(), chunk.data(), static_cast<int>(piece.size()),
                                  kHadoopBuffer);
    }
    Check(size > 0 && size <= kHadoopBuffer, "a chunk fits Hadoop's buffer");
    AppendBigEndian(piece.size(), blocks);
    AppendBigEndian(size, blocks);
    blocks.append(chunk, 0, size);
  }
  return blocks;
}

}  // namespace skep
