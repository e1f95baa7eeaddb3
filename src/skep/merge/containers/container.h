#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "skep/merge/digest.h"
#include "skep/merge/traits.h"
#include "skep/rows/byte_source.h"

// Avro's containers and Hadoop's SequenceFiles are a header, and blocks between copies of a marker
// by which a reader finds its place. Blocks can go from one file to another if their markers are
// changed.
namespace skep {

inline constexpr std::size_t kMarkerBytes = 16;

// Readers stop at a damaged block, so a merge must put no sound ones after it.
struct BlockChecks {
  bool decompresses = true;
  // Gets what each block holds. Avro's records are then decoded too.
  SequenceHash* digest = nullptr;
};

// Walks one file. Damage is kCorrupt, with no path in its message.
class Container {
 public:
  virtual ~Container() = default;

  // Once, first: reads the header.
  virtual Result<MergeTraits> Start() = 0;
  // That of a file like this one, with another marker.
  virtual std::string Header(std::string_view marker) const = 0;
  // Appends the next block that has rows, as it is in such a file, and returns how many it has; 0
  // at the end.
  virtual Result<std::int64_t> Copy(std::string_view marker, std::string& out,
                                    const BlockChecks& checks) = 0;
};

std::unique_ptr<Container> OpenAvroContainer(std::unique_ptr<ByteSource> source);
std::unique_ptr<Container> OpenSequenceFile(std::unique_ptr<ByteSource> source);

}  // namespace skep
