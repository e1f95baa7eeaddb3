#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/format/orc/message.h"
#include "skep/merge/orc/streams.h"
#include "skep/storage/store.h"

// The footers of an ORC file that is to be merged.
namespace skep::orc_merge {

// The numbers are those in a file's footer.
enum class NodeKind : std::uint8_t {
  kBoolean,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kString,
  kBinary,
  kTimestamp,
  kList,
  kMap,
  kStruct,
  kUnion,
  kDecimal,
  kDate,
  kVarchar,
  kChar,
  kInstant,
};

// Whether its values are bytes with a length.
inline bool IsText(NodeKind kind) {
  return kind == NodeKind::kString || kind == NodeKind::kVarchar || kind == NodeKind::kChar ||
         kind == NodeKind::kBinary;
}

// One of the types in a file. The row's is number 0, and each is followed by those within it.
struct Node {
  NodeKind kind = NodeKind::kStruct;
  std::vector<std::uint64_t> children;
};

// A stripe's entry in the file's footer.
struct StripeEntry {
  ProtoMessage information;
  std::uint64_t offset = 0;
  std::uint64_t stream_bytes = 0;  // Indexes and data. The stripe's footer follows them.
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;
  std::optional<std::string> statistics;  // Its serialized entry in the file's metadata.
};

struct SourceFile {
  std::string path;
  Chunking chunking;
  // Without the fields that are about this file's sizes, rows and codec.
  ProtoMessage postscript;
  ProtoMessage footer;
  std::vector<Node> nodes;
  std::uint64_t stride = 0;  // The rows of a row group; 0 if there are no indexes.
  std::uint64_t rows = 0;
  std::vector<StripeEntry> stripes;      // Those that have rows.
  std::vector<ProtoMessage> statistics;  // For each node. May be empty if there are no rows.
};

enum class Statistics : std::uint8_t { kSkip, kRead };

// kCorrupt for a damaged file, and kRefused for a sound one that cannot be merged.
Result<SourceFile> ReadSourceFile(InputFile& input, const std::string& path, Statistics statistics);

// A stripe whose footer has been read.
struct SourceStripe {
  struct Stream {
    std::uint64_t node = 0;
    std::uint64_t kind = 0;
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
  };

  // Empty if there is none. `bytes` must have been read.
  std::string_view Find(std::uint64_t node, std::uint64_t kind) const;

  std::shared_ptr<const SourceFile> file;
  const StripeEntry* entry = nullptr;
  std::string bytes;            // All of it, or nothing.
  std::vector<Stream> streams;  // By node and kind.
  std::vector<ProtoMessage> encodings;
  ProtoMessage footer;  // Without streams and encodings.
};

// Whether it has times whose meaning depends on their stripe's zone.
bool HasWallClocks(const SourceFile& file);
// What the footers of stripes must have in common for their rows to share one.
ProtoMessage SharedFooterOf(const SourceStripe& stripe);

enum class StripePart : std::uint8_t { kFooter, kAll };

// `entry` is one of `file`'s.
Result<SourceStripe> ReadSourceStripe(InputFile& input, std::shared_ptr<const SourceFile> file,
                                      const StripeEntry& entry, StripePart part);

Result<std::string> ReadRange(InputFile& input, std::uint64_t offset, std::uint64_t length);

Failure Damaged(const std::string& path, std::string_view damage);

// The result of `work()`, or the damage that it threw as kCorrupt.
template <typename Work>
auto Blaming(const std::string& path, const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::runtime_error& damage) {
    return Damaged(path, damage.what());
  } catch (const std::exception& other) {
    return Fail(ErrorCode::kIo, "cannot merge " + path + ": " + other.what());
  }
}

}  // namespace skep::orc_merge
