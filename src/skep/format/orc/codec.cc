#include "skep/format/orc/codec.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <snappy.h>
#include <zstd.h>

#include "skep/base/text.h"

namespace skep {
namespace {

struct NamedCodec {
  std::string_view name;
  std::string_view extension;
  OrcCodec codec;
};

// The first is the default: the best that Hive 2.3 and 3 can read.
constexpr auto kCodecs = std::to_array<NamedCodec>({
    {"zlib", ".zlib.orc", OrcCodec::kZlib},
    {"gzip", ".zlib.orc", OrcCodec::kZlib},
    {"deflate", ".zlib.orc", OrcCodec::kZlib},
    {"snappy", ".snappy.orc", OrcCodec::kSnappy},
    {"lz4", ".lz4.orc", OrcCodec::kLz4},
    {"zstd", ".zstd.orc", OrcCodec::kZstd},
    {"none", ".orc", OrcCodec::kNone},
    {"uncompressed", ".orc", OrcCodec::kNone},
});

constexpr int kZstdLevel = 3;
constexpr int kHeaderBytes = 3;
constexpr std::size_t kLeastWorthCompressing = 32;

std::size_t Deflate(std::string_view plain, std::span<char> out) {
  struct Workspace {
    isal_zstream stream;
    std::array<std::uint8_t, ISAL_DEF_LVL2_DEFAULT> level_buffer;
  };
  const auto workspace = std::make_unique_for_overwrite<Workspace>();
  isal_zstream& stream = workspace->stream;
  isal_deflate_stateless_init(&stream);
  stream.level = 2;
  stream.level_buf = workspace->level_buffer.data();
  stream.level_buf_size = workspace->level_buffer.size();
  stream.end_of_stream = 1;
  // ISA-L leaves its input alone, but does not declare that.
  stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(plain.data()));
  stream.avail_in = plain.size();
  stream.next_out = reinterpret_cast<std::uint8_t*>(out.data());
  stream.avail_out = out.size();
  return isal_deflate_stateless(&stream) == COMP_OK ? stream.total_out : 0;
}

// The length of what it put in `out`, or 0 if the chunk is to be stored as it is.
std::size_t Compress(OrcCodec codec, std::string_view plain, std::span<char> out) {
  if (plain.size() < kLeastWorthCompressing) return 0;
  std::size_t size = 0;
  switch (codec) {
    case OrcCodec::kNone:
      break;
    case OrcCodec::kZlib:
      size = Deflate(plain, out);
      break;
    case OrcCodec::kSnappy:
      snappy::RawCompress(plain.data(), plain.size(), out.data(), &size);
      break;
    case OrcCodec::kLz4:
      size = LZ4_compress_default(plain.data(), out.data(), static_cast<int>(plain.size()),
                                  static_cast<int>(out.size()));
      break;
    case OrcCodec::kZstd: {
      thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(
          ZSTD_createCCtx(), ZSTD_freeCCtx);
      size = ZSTD_compressCCtx(context.get(), out.data(), out.size(), plain.data(), plain.size(),
                               kZstdLevel);
      if (ZSTD_isError(size) != 0) size = 0;
      break;
    }
  }
  return size < plain.size() ? size : 0;
}

std::optional<std::size_t> Inflate(std::string_view stored, std::span<char> out) {
  thread_local const auto state = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(state.get());
  state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(stored.data()));
  state->avail_in = stored.size();
  state->next_out = reinterpret_cast<std::uint8_t*>(out.data());
  state->avail_out = out.size();
  if (isal_inflate_stateless(state.get()) != ISAL_DECOMP_OK) return std::nullopt;
  return state->total_out;
}

// The length of what it put in `out`.
std::optional<std::size_t> Expand(OrcCodec codec, std::string_view stored, std::span<char> out) {
  switch (codec) {
    case OrcCodec::kNone:
      break;
    case OrcCodec::kZlib:
      return Inflate(stored, out);
    case OrcCodec::kSnappy:
      if (std::size_t size = 0;
          snappy::GetUncompressedLength(stored.data(), stored.size(), &size) &&
          size <= out.size() && snappy::RawUncompress(stored.data(), stored.size(), out.data())) {
        return size;
      }
      break;
    case OrcCodec::kLz4:
      if (const int size =
              LZ4_decompress_safe(stored.data(), out.data(), static_cast<int>(stored.size()),
                                  static_cast<int>(out.size()));
          size >= 0) {
        return size;
      }
      break;
    case OrcCodec::kZstd: {
      thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(
          ZSTD_createDCtx(), ZSTD_freeDCtx);
      const std::size_t size =
          ZSTD_decompressDCtx(context.get(), out.data(), out.size(), stored.data(), stored.size());
      if (ZSTD_isError(size) == 0) return size;
    }
  }
  return std::nullopt;
}

}  // namespace

Result<OrcCodec> FindOrcCodec(std::string_view name) {
  const auto* found =
      name.empty() ? kCodecs.begin() : std::ranges::find(kCodecs, name, &NamedCodec::name);
  if (found != kCodecs.end()) return found->codec;
  return Fail(ErrorCode::kUsage,
              fmt::format("skep cannot write ORC with the codec {}", Quote(name)),
              "pass --codec zlib, snappy, lz4, zstd or none");
}

std::string_view OrcExtension(OrcCodec codec) {
  return std::ranges::find(kCodecs, codec, &NamedCodec::codec)->extension;
}

std::vector<std::uint64_t> AppendOrcStream(OrcCodec codec, std::string_view plain, std::string& out,
                                           std::size_t chunk_bytes) {
  if (codec == OrcCodec::kNone) {
    out += plain;
    return {};
  }
  // Snappy is the one codec that cannot be told when to stop.
  const std::size_t room = snappy::MaxCompressedLength(std::min(plain.size(), chunk_bytes));
  const auto scratch = std::make_unique_for_overwrite<char[]>(room);
  const std::size_t begin = out.size();
  std::vector<std::uint64_t> starts{0};
  for (std::size_t done = 0; done < plain.size(); done += chunk_bytes) {
    const std::string_view chunk = plain.substr(done, chunk_bytes);
    const std::size_t size = Compress(codec, chunk, {scratch.get(), room});
    const std::size_t header = size == 0 ? (chunk.size() * 2) + 1 : size * 2;
    for (int i = 0; i < kHeaderBytes; ++i) out += static_cast<char>(header >> (8 * i));
    out += size == 0 ? chunk : std::string_view(scratch.get(), size);
    starts.push_back(out.size() - begin);
  }
  return starts;
}

void ExpandOrcChunk(OrcCodec codec, std::size_t chunk_bytes, std::string_view& stream,
                    std::string& out) {
  std::size_t header = 0;
  for (int i = 0; i < kHeaderBytes && i < std::ssize(stream); ++i) {
    header |= std::size_t{static_cast<unsigned char>(stream[i])} << (8 * i);
  }
  if (stream.size() < kHeaderBytes + (header / 2)) throw std::runtime_error("a chunk is cut short");
  const std::string_view stored = stream.substr(kHeaderBytes, header / 2);
  stream.remove_prefix(kHeaderBytes + stored.size());
  if (header % 2 == 1) {
    out += stored;
    return;
  }
  // Most chunks of small files are far below the limit, so `out` grows only by what they hold.
  thread_local std::string scratch;
  if (scratch.size() < chunk_bytes) scratch.resize(chunk_bytes);
  const auto size = Expand(codec, stored, {scratch.data(), chunk_bytes});
  if (!size) throw std::runtime_error("a chunk cannot be decompressed");
  out.append(scratch, 0, *size);
}

}  // namespace skep
