#pragma once

#include <span>
#include <vector>

#include "skep/base/result.h"
#include "skep/table/listing.h"

// A guard is stray if the table's log has no unfinished commit that would lift it: the table was
// copied or restored in the middle of a commit, or its state is lost. Only the guard can then tell
// the old files from the new.

namespace skep {

// The stray ones among the guards that `partitions` were listed with.
Result<std::vector<TableFile>> FindStrayGuards(const Context& context, const Table& table,
                                               std::span<const Partition> partitions);
// Fails with kRefused if there is one.
Result<void> CheckNoStrayGuard(const Context& context, const Table& table,
                               std::span<const Partition> partitions);

// Whether the table is seen to have an unfinished commit, or a stray guard. A refusal of such a
// table is a fault for someone to mend, whereas others only tell of its kind.
bool NeedsRecovery(const Context& context, const Table& table);

// How the commit of some stray guards ends.
struct Settlement {
  std::vector<TableFile> guards;
  bool keeps_old = false;  // Else the new files stay.
  std::vector<TableFile> leaving;
};

// Lists the whole table, and changes nothing. Fails with kRefused if neither all old nor all new
// files of a commit are there.
Result<std::vector<Settlement>> PlanSettlements(const Context& context, const Table& table);

}  // namespace skep
