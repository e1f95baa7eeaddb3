#pragma once

#include <set>
#include <string>
#include <vector>

#include "skep/compact/overlaps.h"
#include "skep/schema/table_definition.h"
#include "skep/table/context.h"
#include "skep/table/scope.h"

namespace skep {

// For TablePlace::reading.
std::string ReadingOf(const TableDefinition& definition);

// Where the catalog's tables lie, but for the `known` ones and those that the user may not see. It
// asks no storage. One that `scope` excludes must not be merged.
Result<std::vector<TablePlace>> ListNeighbours(const Context& context, const TableScope& scope,
                                               const std::set<std::string>& known);

}  // namespace skep
