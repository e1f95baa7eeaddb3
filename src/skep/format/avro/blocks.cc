#include "skep/format/avro/blocks.h"

#include <algorithm>
#include <utility>

#include <arrow/util/compression.h>
#include <fmt/format.h>
#include <isa-l/crc.h>
#include <snappy.h>

#include "skep/base/text.h"
#include "skep/base/units.h"
#include "skep/format/avro/datum.h"
#include "skep/format/compression/byte_order.h"
#include "skep/rows/arrow_status.h"

namespace skep::avro {
namespace {

constexpr std::int64_t kMostBlockBytes = 256 * kMiB;
constexpr std::int64_t kMostHeaderBytes = 64 * kMiB;

Failure TooLarge() {
  return Fail(ErrorCode::kRefused,
              "the Avro file has a block of more than " + FormatSize(kMostBlockBytes),
              "write it with a smaller sync interval");
}

Result<std::string> Unsnap(std::string_view stored) {
  constexpr std::size_t kChecksumBytes = 4;
  if (stored.size() < kChecksumBytes) return Damaged("a block is too short");
  const std::size_t size = stored.size() - kChecksumBytes;
  std::size_t plain_size = 0;
  std::string plain;
  if (snappy::GetUncompressedLength(stored.data(), size, &plain_size) &&
      plain_size > kMostBlockBytes)
    return TooLarge();
  if (!snappy::Uncompress(stored.data(), size, &plain) ||
      crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(plain.data()), plain.size()) !=
          LoadBigEndian(stored.data() + size)) {
    return Damaged("a block fails its checksum");
  }
  return plain;
}

Result<std::string> Inflate(arrow::util::Codec& codec, std::string_view stored) {
  constexpr std::string_view kWhat = "the Avro file is damaged";
  SKEP_ASSIGN(const auto stream, FromArrow(codec.MakeDecompressor(), ErrorCode::kIo, kWhat));
  std::string plain;
  std::int64_t filled = 0;
  while (!stream->IsFinished()) {
    if (filled == std::ssize(plain)) {
      if (filled >= kMostBlockBytes) return TooLarge();
      plain.resize(std::max(2 * filled, 128 * kKiB));
    }
    SKEP_ASSIGN(
        const auto step,
        FromArrow(stream->Decompress(std::ssize(stored),
                                     reinterpret_cast<const std::uint8_t*>(stored.data()),
                                     std::ssize(plain) - filled,
                                     reinterpret_cast<std::uint8_t*>(plain.data()) + filled),
                  ErrorCode::kCorrupt, kWhat));
    if (step.bytes_read + step.bytes_written == 0 && !stream->IsFinished())
      return Damaged("a block is cut off");
    stored.remove_prefix(step.bytes_read);
    filled += step.bytes_written;
  }
  plain.resize(filled);
  return plain;
}

Result<std::unique_ptr<arrow::util::Codec>> MakeCodec(const std::string& name) {
  using arrow::util::Codec;
  const auto made = [](auto codec) { return FromArrow(std::move(codec), ErrorCode::kIo, "Avro"); };
  if (name == "null" || name == "snappy") return nullptr;
  if (name == "zstandard") return made(Codec::Create(arrow::Compression::ZSTD));
  if (name == "bzip2") return made(Codec::Create(arrow::Compression::BZ2));
  if (name == "deflate") {
    arrow::util::GZipCodecOptions bare;
    bare.gzip_format = arrow::util::GZipFormat::DEFLATE;
    return made(Codec::Create(arrow::Compression::GZIP, bare));
  }
  return Fail(ErrorCode::kRefused, "skep cannot read Avro with the codec " + Quote(name),
              "write it with deflate, snappy, zstandard or bzip2");
}

void AppendLength(std::uint64_t length, std::string& out) {
  for (length *= 2; length >= 0x80; length >>= 7) out += static_cast<char>(length | 0x80);
  out += static_cast<char>(length);
}

void AppendSized(std::string_view bytes, std::string& out) {
  AppendLength(bytes.size(), out);
  out += bytes;
}

}  // namespace

Failure Damaged(std::string_view what) {
  return Fail(ErrorCode::kCorrupt, fmt::format("the Avro file is damaged: {}", what));
}

Result<std::int64_t> BlockReader::Long() {
  constexpr std::size_t kLongestBytes = 10;
  SKEP_TRY(window_.FillAhead(kLongestBytes));
  std::string_view rest = window_.text();
  std::int64_t number = 0;
  if (!TakeLong(rest, number)) return Damaged("it is cut off");
  window_.Drop(window_.text().size() - rest.size());
  return number;
}

Result<std::string> BlockReader::Take(std::int64_t count) {
  if (count < 0) return Damaged("a length is negative");
  if (count > kMostBlockBytes) return TooLarge();
  SKEP_TRY(window_.FillAhead(count));
  if (std::ssize(window_.text()) < count) return Damaged("it is cut off");
  std::string taken(window_.text().substr(0, count));
  window_.Drop(count);
  return taken;
}

Result<std::string> BlockReader::Bytes() {
  SKEP_ASSIGN(const std::int64_t count, Long());
  return Take(count);
}

Result<Metadata> BlockReader::ReadHeader() {
  SKEP_TRY(window_.FillAhead(kSignature.size()));
  if (!window_.text().starts_with(kSignature))
    return Fail(ErrorCode::kBadInput, "the input is not an Avro container file");
  window_.Drop(kSignature.size());
  Metadata metadata = {{"avro.codec", "null"}, {"avro.schema", ""}};
  for (std::int64_t bytes = 0;;) {
    SKEP_ASSIGN(std::int64_t count, Long());
    if (count == 0) break;
    if (count < 0) SKEP_TRY(Long());
    for (; count != 0; count += count < 0 ? 1 : -1) {
      SKEP_ASSIGN(const std::string key, Bytes());
      SKEP_ASSIGN(metadata[key], Bytes());
      bytes += std::ssize(key) + std::ssize(metadata[key]) + std::int64_t{sizeof(Metadata)};
      if (bytes > kMostHeaderBytes) return Damaged("its header has no end");
    }
  }
  SKEP_ASSIGN(sync_, Take(kSyncBytes));
  return metadata;
}

Result<std::optional<Block>> BlockReader::Next() {
  SKEP_TRY(window_.FillAhead(1));
  if (window_.text().empty()) return std::nullopt;
  Block block;
  SKEP_ASSIGN(block.records, Long());
  SKEP_ASSIGN(block.bytes, Bytes());
  SKEP_ASSIGN(const std::string sync, Take(kSyncBytes));
  if (sync != sync_) return Damaged("a block lacks its end mark");
  if (!std::in_range<std::uint32_t>(block.records))
    return Damaged("a block has an impossible count");
  return block;
}

std::string EncodeHeader(const Metadata& metadata, std::string_view sync) {
  std::string header(kSignature);
  AppendLength(metadata.size(), header);
  for (const auto& [key, value] : metadata) {
    AppendSized(key, header);
    AppendSized(value, header);
  }
  AppendLength(0, header);
  return header += sync;
}

std::string EncodeBlock(const Block& block, std::string_view sync) {
  std::string encoded;
  AppendLength(block.records, encoded);
  AppendSized(block.bytes, encoded);
  return encoded += sync;
}

Result<BlockCodec> BlockCodec::Named(const std::string& name) {
  BlockCodec codec;
  SKEP_ASSIGN(codec.codec_, MakeCodec(name));
  codec.is_snappy_ = name == "snappy";
  return codec;
}

Result<std::string> BlockCodec::Expand(std::string stored) const {
  if (is_snappy_) return Unsnap(stored);
  return codec_ ? Inflate(*codec_, stored) : std::move(stored);
}

}  // namespace skep::avro
