#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/ops/append.h"

namespace skep {

struct OverwriteOptions {
  AppendOptions append;       // The new rows.
  bool drop_missing = false;  // Also drop the partitions, under the fixed keys, that they lack.
  bool allow_empty = false;   // Accept input without rows.
  std::optional<Duration> retain;  // How long replaced files are kept; else the table's setting.
  // The locations of the files that the rows come from, for an engine that has listed them already.
  // A partition that has one of them is not replaced while it has a file that is not among them.
  std::vector<std::string> files_read;
};

// Replaces the partitions that the input has rows for, in one commit. After any failure but
// kOutcomeUnknown the table is as it was. Fails with kConflict if others have added or removed rows
// in those partitions meanwhile.
Result<WriteSummary> Overwrite(const Context& context, const OverwriteOptions& options);

}  // namespace skep
