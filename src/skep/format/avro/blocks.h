#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/rows/byte_source.h"
#include "skep/rows/column/text_window.h"

namespace arrow::util {
class Codec;
}  // namespace arrow::util

// The frame of an object container file: a header, and blocks that each end in the file's marker.
namespace skep::avro {

inline constexpr std::string_view kSignature = "Obj\x01";
inline constexpr std::int64_t kSyncBytes = 16;

using Metadata = std::map<std::string, std::string>;

struct Block {
  std::int64_t records = 0;
  std::string bytes;
};

// Damage is kCorrupt. The format has no end marker, so a file that is cut exactly between two
// blocks looks whole.
class BlockReader {
 public:
  explicit BlockReader(std::unique_ptr<ByteSource> source) : window_(std::move(source)) {}

  // Once, first. The result has avro.codec and avro.schema. kBadInput for another kind of file.
  Result<Metadata> ReadHeader();
  // As it is stored. Nothing at the end.
  Result<std::optional<Block>> Next();

 private:
  Result<std::int64_t> Long();
  Result<std::string> Take(std::int64_t count);
  Result<std::string> Bytes();

  TextWindow window_;
  std::string sync_;
};

// `sync` has kSyncBytes.
std::string EncodeHeader(const Metadata& metadata, std::string_view sync);
std::string EncodeBlock(const Block& block, std::string_view sync);

class BlockCodec {
 public:
  // Fails with kRefused for one that skep lacks.
  static Result<BlockCodec> Named(const std::string& name);

  Result<std::string> Expand(std::string stored) const;

 private:
  std::shared_ptr<arrow::util::Codec> codec_;
  bool is_snappy_ = false;
};

Failure Damaged(std::string_view what);

}  // namespace skep::avro
