#pragma once

#include <cstdint>
#include <vector>

#include <string_view>
#include "skep/format/orc/message.h"

// One column's statistics, as ORC keeps them for a file, a stripe and every 10,000 rows.
namespace skep {

// Throws if a message within them is malformed. The functions below throw for nothing else.
void CheckOrcStatistics(const ProtoMessage& statistics);

// Those of the rows of both. A bound or sum that either lacks is left out, and so are fields that
// skep does not know.
ProtoMessage MergeOrcStatistics(const ProtoMessage& first, const ProtoMessage& second);
// The same for every column. `total` may be empty, for no rows.
void AddOrcStatistics(const std::vector<ProtoMessage>& more, std::vector<ProtoMessage>& total);

struct OrcCounts {
  std::uint64_t values = 0;  // That are not NULL.
  std::uint64_t trues = 0;
  bool has_null = false;
};

// Those of some of the rows that `whole` is about: its bounds, the part's counts, and no sums.
ProtoMessage OrcStatisticsOfPart(const ProtoMessage& whole, const OrcCounts& part);

// These give statistics the bounds of the values that they are about, if they have bounds of that
// kind.
void NarrowOrcIntegers(std::int64_t least, std::int64_t greatest, ProtoMessage& statistics);
void NarrowOrcReals(double least, double greatest, ProtoMessage& statistics);
void NarrowOrcTexts(std::string_view least, std::string_view greatest, ProtoMessage& statistics);
// In milliseconds on a wall clock. They may be wider than the values, and only ever narrow.
void NarrowOrcTimes(std::int64_t least, std::int64_t greatest, ProtoMessage& statistics);

// Those of strings that lie from `least` to `greatest`, given those of the same values as BINARY.
ProtoMessage AsStringStatistics(ProtoMessage binary, std::string_view least,
                                std::string_view greatest);

// Widens the library's bounds where they are unsafe: for times before 1970, which it may place
// otherwise than Java does, and for strings so long that they would bloat the footers.
ProtoMessage WithSafeBounds(ProtoMessage statistics);

}  // namespace skep
