#pragma once

#include <string_view>
#include <vector>

#include "skep/sql/parser.h"
#include "skep/sql/script/variables.h"

namespace skep {

// Parses a whole HiveQL script, which must outlive the result. As in Hive, it is cut at its
// semicolons first, and the variables of each statement are then replaced, outside comments, by the
// values that the SETs before it have left. A statement that fails becomes an UnreadableStatement.
// It gives up after more of those than an error lists.
std::vector<Statement> ReadScript(std::string_view script, Variables& variables);

}  // namespace skep
