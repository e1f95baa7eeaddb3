#pragma once

#include <string>
#include <string_view>

#include "skep/schema/table_definition.h"

namespace skep {

// Merges a file with itself by every method, and sorted by the column n if it has one. Aborts if
// the merger breaks its contract.
void FuzzMerger(FileFormat format, const std::string& extension, std::string_view bytes);

}  // namespace skep
