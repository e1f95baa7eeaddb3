#pragma once

#include <cstdint>

#include "skep/base/result.h"
#include "skep/commit/transaction.h"
#include "skep/table/context.h"
#include "skep/table/kinds.h"
#include "skep/table/settings.h"
#include "skep/table/table.h"

namespace skep {

inline constexpr std::int64_t kLeastMemoryBytes = 32 * kMiB;

// Refuses the kinds of table that skep must not write, spells the keys as the directories do, and
// returns the table's settings. Changes nothing.
Result<TableSettings> PrepareTable(const Context& context, Table& table, bool not_bucketed,
                                   Buckets buckets = Buckets::kRefused);

// The table's log, with any interrupted commit finished and dead writers' files deleted.
Result<Log> OpenForWriting(const Context& context, const Table& table);

// A command's commit, which checks that the table is still the one that its files were made for.
// Without `log`, the table is opened only when there is something to write. In a dry run nothing is
// stored. `context` and `table` must outlive the result.
Transaction BeginTransaction(const Context& context, const Table& table,
                             std::optional<Log> log = {}, StagingOptions staging = {});

// Deletes what has expired. A failure is only a notice: it costs space, not rows.
void SweepQuietly(const Log& log);

}  // namespace skep
