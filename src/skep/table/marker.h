#pragma once

#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/storage/store.h"

namespace skep {

// The content of the hidden file that ties a table's directory to its log.
struct Marker {
  std::string id;
  std::string state;      // Where the state directory was when the marker was written.
  FileIdentity identity;  // Of the marker file itself; not part of its content.
};

Result<std::optional<Marker>> ReadMarker(Store& store, const std::string& table_location);
Result<std::string> ToJson(const Marker& marker);

// <parent>/.skep, which holds the state directories of the tables beside `table_location`.
std::string DefaultStateRoot(const std::string& table_location);

}  // namespace skep
