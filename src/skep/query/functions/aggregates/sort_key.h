#pragma once

#include "skep/query/functions/call.h"

namespace skep::query {

// A value that DuckDB orders as Spark orders this one. It is the value itself unless that is
// nested, as DuckDB puts a NULL element or field last. Refuses a map.
Result<Expr> SortKey(Translation& query, const Expr& value);

}  // namespace skep::query
