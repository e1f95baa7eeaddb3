#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/commit/log.h"
#include "skep/table/context.h"

// A managed table that was dropped lives on as its state directory, which holds its retired files.
namespace skep {

// For a table that has no files and no name any more: takes away its marker and its empty
// directories, and leaves its state to SweepDropped.
Result<void> Dismantle(const Log& log);

// Deletes the empty directories of this tree, and returns whether that was all of it.
Result<bool> DeleteIfEmpty(Store& store, const std::string& directory);

struct DroppedChoice {
  std::optional<Duration> retain;    // If set, files expire so long after the drop.
  std::vector<std::string> exclude;  // As in TableScope.
};

struct DroppedSweepings {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
};

// Deletes what dropped tables have left in `state_root`, once all of a table's files have expired.
// A log with Kafka offsets stays, without the files.
Result<DroppedSweepings> SweepDropped(const Context& context, const std::string& state_root,
                                      const DroppedChoice& choice = {});
// The same for the tables that lay in a database's own directory.
Result<DroppedSweepings> SweepDroppedOfDatabase(const Context& context, const std::string& database,
                                                const DroppedChoice& choice);

}  // namespace skep
