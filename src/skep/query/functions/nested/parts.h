#pragma once

#include <vector>

#include "skep/query/functions/table.h"

// The parts of NestedFunctions, a file each.
namespace skep::query {

std::vector<Function> AccessFunctions();
std::vector<Function> ArrayBuildingFunctions();
std::vector<Function> ArrayComparingFunctions();
std::vector<Function> StructFunctions();
std::vector<Function> MapFunctions();
std::vector<Function> LambdaFunctions();
std::vector<Function> GeneratorFunctions();

// The arrays' elements side by side, in STRUCTs with these names.
Result<Expr> ZipArrays(Call& call, std::vector<std::string> names);
// A map from an array of pairs. Unlike map_from_entries, it leaves a key of -0.0 as it is.
Result<Expr> MapOfPairs(Translation& query, const Expr& pairs);

}  // namespace skep::query
