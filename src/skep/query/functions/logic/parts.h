#pragma once

#include <vector>

#include "skep/query/functions/table.h"

// The parts of LogicFunctions, a file each.
namespace skep::query {

std::vector<Function> ComparisonFunctions();
std::vector<Function> ConnectiveFunctions();
std::vector<Function> ConditionalFunctions();

}  // namespace skep::query
