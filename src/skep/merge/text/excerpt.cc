#include "skep/merge/text/excerpt.h"

#include <algorithm>
#include <array>
#include <utility>

#include <zlib-ng.h>

#include "skep/base/units.h"
#include "skep/merge/borrowed_file.h"

namespace skep {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::int64_t kBufferBytes = 256 * kKiB;

// What inflate reports in `data_type`.
constexpr unsigned kUnusedBits = 63;
constexpr unsigned kInLastBlock = 64;
constexpr unsigned kBetweenBlocks = 128;

constexpr int kWindowBits = 15;
constexpr int kGzipWrapper = 16;

// Unmarks the last block, and pads the stream to a whole byte with an empty stored block.
void LeaveOpen(std::int64_t last_block_bit, std::int64_t end_bit, Excerpt& excerpt) {
  excerpt.end = (end_bit + 7) / 8;
  excerpt.masks = {{last_block_bit / 8, static_cast<std::uint8_t>(~(1U << (last_block_bit % 8)))}};
  const unsigned used_bits = end_bit % 8;
  if (used_bits == 0) return;
  excerpt.masks.push_back({end_bit / 8, static_cast<std::uint8_t>((1U << used_bits) - 1)});
  constexpr unsigned kBlockHeaderBits = 3;
  excerpt.tail.bytes = used_bits + kBlockHeaderBits > 8 ? "\0\0\0\xff\xff"sv : "\0\0\xff\xff"sv;
}

}  // namespace

Result<std::string> Excerpt::Read(InputFile& file, std::int64_t offset, std::int64_t most) const {
  std::string bytes(std::min(most, end - offset), '\0');
  SKEP_TRY(file.ReadAt(offset, bytes));
  for (const Mask& mask : masks) {
    const std::int64_t at = mask.offset - offset;
    if (at >= 0 && at < std::ssize(bytes))
      bytes[at] = static_cast<char>(bytes[at] & mask.kept_bits);
  }
  return bytes;
}

Result<std::optional<Excerpt>> ExcerptMembers(InputFile& file, const std::string& name) {
  const Compression compression = CompressionOfName(name);
  if (compression == Compression::kSnappy || compression == Compression::kLz4) {
    // Hadoop stops reading at a block of length zero, which a sound file has only at its end.
    std::array<char, 4> last{};
    if (file.size() >= std::ssize(last))
      SKEP_TRY(file.ReadAt(file.size() - std::ssize(last), last));
    if (last == decltype(last){}) return std::nullopt;
  }
  Excerpt excerpt{.end = file.size()};
  SKEP_ASSIGN(excerpt.tally, TallyLines(*ReadText(std::make_unique<BorrowedFile>(file), name)));
  if (excerpt.tally.has_mark()) return std::nullopt;
  excerpt.tail.plain_bytes = excerpt.tally.bytes();
  return excerpt;
}

// With zlib-ng, since ISA-L does not tell where blocks begin. A damaged file also gives nothing:
// the attempt to rewrite it then names the damage.
Result<std::optional<Excerpt>> ExcerptDeflateBlocks(InputFile& file, const std::string& name) {
  const bool is_gzip = CompressionOfName(name) == Compression::kGzip;
  zng_stream stream{};
  Check(zng_inflateInit2(&stream, kWindowBits + (is_gzip ? kGzipWrapper : 0)) == Z_OK,
        "zlib starts");
  const std::unique_ptr<zng_stream, decltype(&zng_inflateEnd)> closer(&stream, zng_inflateEnd);
  const auto source = ReadInOrder(std::make_unique<BorrowedFile>(file));
  const auto plain = std::make_unique_for_overwrite<std::array<char, kBufferBytes>>();
  std::string input;

  Excerpt excerpt;
  std::int64_t block_bit = 0;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    if (stream.avail_in == 0) {
      input.clear();
      SKEP_TRY(ReadMore(*source, kBufferBytes, input));
      stream.next_in = reinterpret_cast<unsigned char*>(input.data());
      stream.avail_in = input.size();
    }
    stream.next_out = reinterpret_cast<unsigned char*>(plain->data());
    stream.avail_out = plain->size();
    status = zng_inflate(&stream, Z_BLOCK);
    if (status != Z_OK && status != Z_STREAM_END) return std::nullopt;
    excerpt.tally.Add({plain->data(), plain->size() - stream.avail_out});
    if (excerpt.tally.has_mark()) return std::nullopt;

    const auto place = static_cast<unsigned>(stream.data_type);
    if ((place & kBetweenBlocks) == 0) continue;
    const auto bit = static_cast<std::int64_t>((8 * stream.total_in) - (place & kUnusedBits));
    if (block_bit == 0) excerpt.begin = bit / 8;
    if ((place & kInLastBlock) != 0) LeaveOpen(block_bit, bit, excerpt);
    block_bit = bit;
  }
  const bool has_one_member = std::cmp_equal(stream.total_in, file.size());
  if (!has_one_member) return std::nullopt;
  excerpt.tail.plain_bytes = excerpt.tally.bytes();
  excerpt.tail.checksum = stream.adler;
  return excerpt;
}

}  // namespace skep
