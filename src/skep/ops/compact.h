#pragma once

#include <vector>

#include "skep/base/result.h"
#include "skep/compact/options.h"
#include "skep/compact/warehouse_options.h"
#include "skep/table/context.h"

namespace skep {

// Merges small files, many at once, and commits them in batches.
// The table's rows stay the same, whatever fails. If another writer takes an output's inputs, the
// rest is still done, and the result is kConflict.
Result<CompactSummary> Compact(const Context& context, const CompactOptions& options);

// The same for many tables, the best work first. No table's failure stops another.
Result<CompactTablesSummary> CompactTables(const Context& context,
                                           const CompactTablesOptions& options);

// Splits a compaction into those that Compact can run side by side, in any processes, and any
// number of times. Changes nothing. Outputs can come out smaller than planned, and a second plan
// then merges them again.
Result<std::vector<CompactOptions>> SplitCompaction(const Context& context,
                                                    const CompactOptions& options);
Result<std::vector<CompactOptions>> SplitCompaction(const Context& context,
                                                    const CompactTablesOptions& options);

}  // namespace skep
