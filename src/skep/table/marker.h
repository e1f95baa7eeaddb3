#pragma once

#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/storage/store.h"

namespace skep {

// The content of the hidden file that ties a table's directory to its log.
struct Marker {
  std::string id;
  std::string state;         // Where the state directory was when the marker was written.
  std::string former_state;  // Where it stays if a move to `state` was interrupted.
  FileIdentity identity;     // Of the marker file itself; not part of its content.
};

Result<std::optional<Marker>> ReadMarker(Store& store, const std::string& table_location);
// Writes the marker at `staged`, ready to be renamed into the table.
Result<FileIdentity> StageMarker(Store& store, const Marker& marker, const std::string& staged,
                                 const std::string& table_location);

// <parent>/.skep, which holds the state directories of the tables beside `table_location`.
std::string DefaultStateRoot(const std::string& table_location);
// The same for the tables in `directory`.
std::string StateRootIn(const std::string& directory);
// Whether skep has written to tables in `directory`, which then cannot be one itself.
bool HoldsTables(Store& store, const std::string& directory);

}  // namespace skep
