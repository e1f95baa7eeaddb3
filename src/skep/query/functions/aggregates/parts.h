#pragma once

#include <cstddef>
#include <string>
#include <string_view>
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
// As Call::Aggregate, with the rows in the order of those keys, if there are any.
Expr OrderedAggregate(const Call& call, SqlType result, std::string_view function,
                      std::string_view arguments, std::string order,
                      std::string_view only_where = {});

}  // namespace skep::query
