#pragma once

#include <cstddef>
#include <vector>

#include "skep/query/functions/table.h"

namespace skep::query {

std::vector<Function> TotalFunctions();
std::vector<Function> ChoiceFunctions();
std::vector<Function> CollectionFunctions();
std::vector<Function> StatisticFunctions();
std::vector<Function> PercentileFunctions();
std::vector<Function> WindowFunctions();

// A kernel over the results of DuckDB's aggregates, for one that DuckDB lacks.
Result<Expr> Finish(const Call& call, const std::vector<Expr>& parts, SqlType result,
                    Kernel kernel);
// Whether IGNORE NULLS is given, or the same is asked for by a last argument of that index. Takes
// both from the call.
Result<bool> TakeIgnoreNulls(Call& call, std::size_t i);
// Moves the one key of WITHIN GROUP to the front of the arguments. Tells whether it descends.
Result<bool> TakeGroupOrder(Call& call);
// An ARRAY of the first argument's values that are not NULL, in the order of `keys`; NULL if there
// are none. An ORDER BY in DuckDB's aggregates would take 16 KiB for each group.
Result<Expr> SortedValues(const Call& call, const std::vector<OrderKey>& keys);

}  // namespace skep::query
