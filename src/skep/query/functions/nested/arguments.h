#pragma once

#include <cstddef>
#include <optional>

#include "skep/query/functions/call.h"

// The rules for the arguments of functions of arrays, maps and JSON. Spark converts less for them
// than for others.
namespace skep::query {

// Refuses any other kind than this, except a bare NULL, which gets that kind.
Result<void> TakeKind(Call& call, std::size_t i, Kind kind);
// Refuses a bare NULL too.
Result<void> RequireKind(const Call& call, std::size_t i, Kind kind);
// An INT or a narrower integer, as an INT.
Result<void> TakePosition(Call& call, std::size_t i);
// Refuses an array whose elements have no order and no equality.
Result<void> RequireComparableElements(const Call& call);

// These functions widen their arguments by the rules outside ANSI mode, in either mode.
inline constexpr bool kWidensAsAnsi = false;

// Casts argument `i` to that type, and the elements or keys of the first argument too. Refuses if
// there is no such type.
Result<void> MatchElements(Call& call, std::size_t i, const std::optional<SqlType>& common);
// The same, with their TightestType.
Result<void> MatchElements(Call& call, std::size_t i);

}  // namespace skep::query
