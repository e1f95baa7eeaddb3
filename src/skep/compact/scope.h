#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "skep/compact/plan.h"
#include "skep/table/listing.h"

// What `compact` works on, and so what `inspect` predicts.
namespace skep {

// After so long without a change, another tool is taken to be done with what it wrote.
inline constexpr Duration kWriterRest = std::chrono::minutes(10);

// The partition's files of at least `min_age`, by their directory below the table. Files never
// change directory: some readers skip sub-directories, and would see rows appear.
std::map<std::string, MergeGroup> FilesByDirectory(const Context& context, const Table& table,
                                                   const Partition& partition, Duration min_age);

// Fails with kRefused if merging could lose what a writer is still to add to the file. Where the
// storage cannot tell, another tool's file must be `min_age` old, or else kWriterRest, unless it
// shows by a footer that it is finished.
Result<void> CheckFinished(const Context& context, const MergeFile& file, FileFormat format,
                           std::optional<Duration> min_age);

// How many files `bytes` need if none is to exceed the target.
inline std::int64_t FewestFiles(std::int64_t bytes, std::int64_t target_bytes) {
  return ((bytes - 1) / target_bytes) + 1;
}

}  // namespace skep
