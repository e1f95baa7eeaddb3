#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/table/context.h"
#include "skep/table/scope.h"
#include "skep/table/write_summary.h"

namespace skep {

struct RecoverOptions {
  std::string table;
  bool abandon = false;  // Give the commit up instead: take its files out and restore the offsets.
  bool discard = false;  // Delete the files that it replaces instead of keeping them for undo.
};

enum class Recovery : std::uint8_t { kNothingToDo, kFinished, kAbandoned };

struct RecoverSummary {
  Recovery outcome = Recovery::kNothingToDo;
  WriteSummary write;  // Of the interrupted commit.
  // The log did not know that commit, and `write` is that of the one which has settled it.
  bool by_guards = false;
};

// Finishes or abandons an interrupted commit, also one that only its guards tell of. Safe while its
// writer still lives. Fails with kOutcomeUnknown if the commit stays unfinished.
Result<RecoverSummary> Recover(const Context& context, const RecoverOptions& options);

// Finishes the interrupted commits of all these tables, and calls `on_table` after each table.
Result<void> RecoverTables(const Context& context, const TableScope& scope,
                           const std::function<void(const RecoverSummary&)>& on_table);

}  // namespace skep
