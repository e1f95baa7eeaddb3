#pragma once

#include <vector>

#include "skep/query/functions/table.h"

namespace skep::query {

std::vector<Function> ArithmeticFunctions();
std::vector<Function> BitFunctions();
std::vector<Function> RoundingFunctions();
std::vector<Function> MathFunctions();

}  // namespace skep::query
