#pragma once

#include <set>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/storage/store.h"
#include "skep/table/leftover.h"

namespace skep {

struct Table;

// DataX stages the files for DIRECTORY in DIRECTORY__UUID, which beside a partition looks like
// another. A true partition can have such a name, so all its files must be named as DataX's too.
Result<bool> IsDataxStaging(Store& store, const std::string& parent, const FileInfo& entry);

// Whether `entry` of the directory `parent` is another tool's staging directory.
Result<bool> IsStagingDirectory(Store& store, const std::string& parent, const FileInfo& entry);
// `entry` is the staging directory at `path` below `location`. Adds to `folders` the KEY=VALUE
// parts of the paths of the directories in it.
Result<Leftover> MeasureLeftover(Store& store, const std::string& location, const std::string& path,
                                 const FileInfo& entry, std::set<std::string>* folders = nullptr);

// By path. Links inside them are not followed.
Result<std::vector<Leftover>> FindLeftovers(Store& store, const Table& table);

// Deletes it, unless it has changed since it was found. Returns whether it did.
Result<bool> DeleteLeftover(Store& store, const std::string& location, const Leftover& leftover);

}  // namespace skep
