#include <array>
#include <utility>

#include "skep/base/text.h"
#include "skep/base/units.h"
#include "skep/format/compression/byte_order.h"
#include "skep/format/compression/stream.h"
#include "skep/merge/containers/container.h"
#include "skep/rows/column/text_window.h"

namespace skep {
namespace {

// In the place of a record's length, it announces the marker.
constexpr std::string_view kEscape = "\xff\xff\xff\xff";
constexpr std::int64_t kMostPartBytes = 256 * kMiB;
// As in Hadoop, between two markers of a file that is not compressed by block.
constexpr std::size_t kRecordBytesPerMarker = 100 * kKiB;

Failure DamagedSequence(std::string_view what) {
  return Fail(ErrorCode::kCorrupt, "the SequenceFile is damaged: " + std::string(what));
}

Result<Compression> CompressionOfClass(std::string_view codec) {
  using enum Compression;
  constexpr auto kClasses = std::to_array<std::pair<std::string_view, Compression>>({
      {"DefaultCodec", kDeflate},
      {"DeflateCodec", kDeflate},
      {"GzipCodec", kGzip},
      {"BZip2Codec", kBzip2},
      {"SnappyCodec", kSnappy},
      {"Lz4Codec", kLz4},
      {"ZStandardCodec", kZstd},
  });
  for (const auto& [name, compression] : kClasses) {
    if (codec == "org.apache.hadoop.io.compress." + std::string(name)) return compression;
  }
  return Fail(ErrorCode::kRefused, "skep cannot check blocks of the codec " + Quote(codec));
}

struct ViewSource final : ByteSource {
  explicit ViewSource(std::string_view bytes) : rest(bytes) {}

  Result<std::size_t> Read(std::span<char> into) override {
    const std::size_t count = rest.copy(into.data(), into.size());
    rest.remove_prefix(count);
    return count;
  }

  std::string_view rest;
};

class SequenceFile final : public Container {
 public:
  explicit SequenceFile(std::unique_ptr<ByteSource> source) : window_(std::move(source)) {}

  Result<MergeTraits> Start() override {
    SKEP_ASSIGN(const auto magic, Move(4, header_));
    if (!magic.starts_with("SEQ")) return DamagedSequence("it does not begin as one does");
    if (magic[3] != 6) return Fail(ErrorCode::kRefused, "the SequenceFile is not of version 6");
    MergeTraits traits;
    SKEP_ASSIGN(traits["key class"], MoveText(header_));
    SKEP_ASSIGN(traits["value class"], MoveText(header_));
    SKEP_ASSIGN(const auto flags, Move(2, header_));
    const bool is_compressed = flags[0] != 0;
    has_blocks_ = flags[1] != 0;
    traits["compression"] = has_blocks_ ? "BLOCK" : is_compressed ? "RECORD" : "NONE";
    if (is_compressed) {
      SKEP_ASSIGN(traits["codec"], MoveText(header_));
      SKEP_ASSIGN(compression_, CompressionOfClass(traits["codec"]));
    }
    SKEP_ASSIGN(std::int64_t pairs, MoveLength(header_));
    for (; pairs > 0; --pairs) {
      SKEP_ASSIGN(const std::string_view name, MoveText(header_));
      const std::string key(name);
      SKEP_ASSIGN(traits["header key " + key], MoveText(header_));
      if (std::ssize(header_) > kMostPartBytes) return DamagedSequence("its header has no end");
    }
    SKEP_TRY(Move(kMarkerBytes, marker_));
    return traits;
  }

  std::string Header(std::string_view marker) const override {
    return header_ + std::string(marker);
  }

  Result<std::int64_t> Copy(std::string_view marker, std::string& out,
                            const BlockChecks& checks) override {
    packed_.clear();
    const std::size_t start = out.size();
    out.append(kEscape).append(marker);
    std::int64_t rows = 0;
    while (rows == 0 || (!has_blocks_ && out.size() - start < kRecordBytesPerMarker)) {
      SKEP_ASSIGN(const bool has_more, PassMarker());
      if (!has_more) break;
      const std::size_t before = out.size();
      SKEP_ASSIGN(const std::int64_t moved, has_blocks_ ? MoveBlock(out) : MoveRecord(out));
      rows += moved;
      if (checks.digest != nullptr) checks.digest->Add(std::string_view(out).substr(before));
    }
    if (checks.decompresses) SKEP_TRY(Unpack());
    // Hadoop stops at a marker that follows another.
    if (rows == 0) out.resize(start);
    return rows;
  }

 private:
  // These append what they read to `out`. A result that points into that is valid until it changes.
  Result<std::string_view> Move(std::int64_t count, std::string& out) {
    if (count < 0) return DamagedSequence("a length is negative");
    if (count > kMostPartBytes)
      return DamagedSequence("a part of it is over " + FormatSize(kMostPartBytes));
    SKEP_TRY(window_.FillAhead(count));
    if (std::ssize(window_.text()) < count) return DamagedSequence("it is cut off");
    out += window_.text().substr(0, count);
    window_.Drop(count);
    return std::string_view(out).substr(out.size() - count);
  }

  Result<std::int64_t> MoveLength(std::string& out) {
    SKEP_ASSIGN(const auto bytes, Move(4, out));
    return static_cast<std::int32_t>(LoadBigEndian(bytes.data()));
  }

  // Hadoop's number of varying length. A first byte below -112 counts the bytes that follow it.
  Result<std::int64_t> MoveCount(std::string& out) {
    SKEP_ASSIGN(const auto head, Move(1, out));
    const auto first = static_cast<unsigned char>(head.front());
    if (first < 0x80) return first;
    if (first < 0x8C || first > 0x8F) return DamagedSequence("a count is impossible");
    SKEP_ASSIGN(const auto digits, Move(0x90 - first, out));
    std::int64_t count = 0;
    for (const unsigned char digit : digits) count = (count * 256) + digit;
    return count;
  }

  Result<std::string_view> MoveText(std::string& out) {
    SKEP_ASSIGN(const std::int64_t bytes, MoveCount(out));
    return Move(bytes, out);
  }

  // Whether a block or a record follows.
  Result<bool> PassMarker() {
    SKEP_TRY(window_.FillAhead(kEscape.size() + kMarkerBytes + 1));
    if (window_.text().empty()) return false;
    if (!has_blocks_ && !window_.text().starts_with(kEscape)) return true;
    if (!window_.text().starts_with(kEscape) ||
        !window_.text().substr(kEscape.size()).starts_with(marker_))
      return DamagedSequence("a marker is missing");
    window_.Drop(kEscape.size() + kMarkerBytes);
    return !window_.text().empty();
  }

  // These two return the number of rows.
  Result<std::int64_t> MoveRecord(std::string& out) {
    SKEP_ASSIGN(const std::int64_t bytes, MoveLength(out));
    SKEP_ASSIGN(const std::int64_t key_bytes, MoveLength(out));
    if (key_bytes < 0 || key_bytes > bytes)
      return DamagedSequence("a record has impossible lengths");
    SKEP_ASSIGN(const auto record, Move(bytes, out));
    NotePacked(record.substr(key_bytes));
    return 1;
  }

  Result<std::int64_t> MoveBlock(std::string& out) {
    SKEP_ASSIGN(const std::int64_t rows, MoveCount(out));
    if (rows == 0) return DamagedSequence("a block has no rows");
    // The lengths of the keys, the keys, and the same of the values.
    for (int buffer = 0; buffer < 4; ++buffer) {
      SKEP_ASSIGN(const auto stream, MoveText(out));
      NotePacked(stream);
    }
    return rows;
  }

  // Each is a whole stream of the codec, so that they can be decompressed as one.
  void NotePacked(std::string_view stream) {
    if (compression_ != Compression::kNone) packed_ += stream;
  }

  Result<void> Unpack() const {
    if (packed_.empty()) return {};
    const auto source = Decompress(std::make_unique<ViewSource>(packed_), compression_, "a block");
    std::string unused(64 * kKiB, '\0');
    for (std::size_t count = 1; count > 0;) {
      SKEP_ASSIGN(count, source->Read(unused));
    }
    return {};
  }

  TextWindow window_;
  std::string header_;  // Without the marker.
  std::string marker_;
  bool has_blocks_ = false;
  Compression compression_ = Compression::kNone;
  std::string packed_;
};

}  // namespace

std::unique_ptr<Container> OpenSequenceFile(std::unique_ptr<ByteSource> source) {
  return std::make_unique<SequenceFile>(std::move(source));
}

}  // namespace skep
