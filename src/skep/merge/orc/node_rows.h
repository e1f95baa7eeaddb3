#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "skep/merge/orc/source.h"
#include "skep/merge/sort/row_block.h"
#include "skep/schema/time.h"

// A row's body for sorting is its tree of values, as they are stored. Each has a byte that tells
// whether it is there, and then its numbers or bytes, its length and elements, or its fields. All
// of this throws if a stripe is damaged.
namespace skep::orc_merge {

// Reads the values of one node, and of those within it. `stripe` has its bytes, and must outlive
// it.
class NodeReader {
 public:
  NodeReader(const SourceStripe& stripe, std::uint64_t node);
  NodeReader(NodeReader&&) noexcept;
  ~NodeReader();

  // `starts`, unless null, gets the place in `body` of each field of a struct that is there.
  void AppendNext(std::string& body, std::vector<std::size_t>* starts = nullptr);

 private:
  struct Streams;

  NodeKind kind_;
  std::unique_ptr<Streams> streams_;
  std::vector<NodeReader> children_;
};

// The seconds of a stripe's times count from the start of 2015 in its zone.
struct StripeClock {
  // `zone` is as a stripe's footer names it.
  StripeClock(NodeKind kind, const std::string& zone);

  // Since 1970, of a value in a body.
  __int128 Nanoseconds(const char* value) const;

  std::optional<TimeZone> zone;  // Nothing if skep does not know it.
  std::int64_t epoch_seconds = 0;
};

// Adds the value at `at` in a body to a key. `scale` is that of a decimal's type.
void AddNodeKey(NodeKind kind, int scale, const StripeClock& clock, const char* at,
                sorting::KeyWriter& key);

// An uncompressed stripe, whose index has statistics but no positions: enough for RewriteStripes.
struct PlainStripe {
  std::shared_ptr<const StripeEntry> entry;
  SourceStripe stripe;
};

// `file` has no codec, and statistics that hold for all the rows. Each row group gets those, with
// narrower bounds where skep can tell them. `footer` is as in SourceStripe.
PlainStripe MakePlainStripe(std::span<const sorting::Row> rows,
                            const std::shared_ptr<const SourceFile>& file,
                            const ProtoMessage& footer);

}  // namespace skep::orc_merge
