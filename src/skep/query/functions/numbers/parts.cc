#include "skep/query/functions/numbers/parts.h"

namespace skep::query {

std::vector<Function> NumberFunctions() {
  std::vector<Function> all;
  for (const auto& part :
       {ArithmeticFunctions(), BitFunctions(), RoundingFunctions(), MathFunctions()})
    all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace skep::query
