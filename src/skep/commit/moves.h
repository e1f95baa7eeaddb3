#pragma once

#include <set>
#include <span>
#include <string>

#include "skep/base/result.h"
#include "skep/commit/log.h"

// What exposing, retiring and withdrawing files have in common.
namespace skep {

// Where a file that the commit takes over waits until the commit point.
std::string SourcePath(const Log& log, const AddedFile& file);

// Syncs the directories side by side. One that is gone has nothing to sync.
Result<void> SyncDirectories(const Log& log, const std::set<std::string>& directories);

// Renames a file that is not skep's back to `home`, or beside it if that name has been taken.
// A missing `path` is no failure.
Result<void> PutBack(const Log& log, const std::string& path, const std::string& home);

// Deletes each partition's directory if nothing is in it, and then its empty parents.
Result<void> DeleteEmptyPartitions(const Log& log, std::span<const std::string> partitions);

}  // namespace skep
