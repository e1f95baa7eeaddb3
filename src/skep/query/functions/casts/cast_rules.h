#pragma once

#include <optional>

#include "skep/query/functions/call.h"
#include "skep/query/functions/casts/conversion.h"

// What the kinds of casts in cast.h have in common.
namespace skep::query {

// Translates a cast that is allowed. It fills in the zone of `how`.
Result<Expr> Convert(Translation& query, Expr value, const SqlType& to, Conversion how,
                     bool is_lenient);

// Whether Spark reckons that the cast can turn a value into NULL, which rules it out for map keys.
bool MayBecomeNull(const SqlType& from, const SqlType& to);
// Whether an INSERT converts it.
bool IsAssignable(const SqlType& from, const SqlType& to);
// Of integers and DECIMALs: whether `wide` is a DECIMAL that has every value of `narrow`.
bool DecimalHolds(const SqlType& wide, const SqlType& narrow);
// Whether both are ARRAYs, MAPs, or STRUCTs with as many fields.
bool HaveSameShape(const SqlType& a, const SqlType& b);

// As WiderType, but without the rules for text, and for DECIMALs of which neither holds the other.
std::optional<SqlType> TightestType(const SqlType& a, const SqlType& b, bool ansi);

}  // namespace skep::query
