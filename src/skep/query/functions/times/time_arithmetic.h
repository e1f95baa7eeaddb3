#pragma once

#include "skep/query/functions/call.h"

namespace skep::query {

// For + - * / and negative, when an argument is a DATE, a TIMESTAMP or an interval.
Result<Expr> TimeArithmetic(Call& call);

}  // namespace skep::query
