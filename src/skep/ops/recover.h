#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/ops/write_options.h"
#include "skep/table/context.h"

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
};

// Finishes or abandons an interrupted commit. Safe while its writer still lives. Fails with
// kOutcomeUnknown if the commit stays unfinished.
Result<RecoverSummary> Recover(const Context& context, const RecoverOptions& options);

}  // namespace skep
