#pragma once

#include "skep/format/orc/message.h"

// One column's statistics, as ORC keeps them for a file, a stripe and every 10,000 rows.
namespace skep {

// Those of the rows of both. Sums that are optional may be left out.
ProtoMessage MergeOrcStatistics(const ProtoMessage& first, const ProtoMessage& second);

// Widens the library's bounds where they are unsafe: for times before 1970, which it may place
// otherwise than Java does, and for strings so long that they would bloat the footers.
ProtoMessage WithSafeBounds(ProtoMessage statistics);

}  // namespace skep
