#include "skep/query/functions/nested/parts.h"

#include "skep/query/functions/json/json_functions.h"

namespace skep::query {

std::vector<Function> NestedFunctions() {
  std::vector<Function> all;
  for (const auto& part :
       {AccessFunctions(), ArrayBuildingFunctions(), ArrayComparingFunctions(), StructFunctions(),
        MapFunctions(), LambdaFunctions(), GeneratorFunctions(), JsonFunctions()})
    all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace skep::query
