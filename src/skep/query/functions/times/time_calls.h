#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "skep/query/functions/call.h"
#include "skep/query/functions/table.h"

// What the functions of this folder share.
namespace skep::query {

std::vector<Function> DateFunctions();
std::vector<Function> TimestampFunctions();
std::vector<Function> TimeFieldFunctions();
std::vector<Function> TimePatternFunctions();
std::vector<Function> TimeNumberFunctions();
std::vector<Function> TimeLiteralFunctions();
Result<Expr> IntervalLiteral(Call& call);
Result<Expr> TimeSequence(Call& call);

// Stops the query, in any mode, for none and for what the type cannot hold.
void SetTimeOrFail(Slot out, std::optional<std::int64_t> value);

// For an argument that Spark does not convert: it has that type, or is a bare NULL.
Result<void> TakeOnly(Call& call, std::size_t i, const SqlType& type);
// For a function that Spark applies to a TIMESTAMP_NTZ as it is, and to all else as a TIMESTAMP.
Result<void> TakeEitherTimestamp(Call& call, std::size_t i);
// The zone whose clocks such an argument is on: the query's, or for a TIMESTAMP_NTZ, UTC.
TimeZone ZoneOfClocks(Call& call, std::size_t i);
// The value of an interval, if it is constant and not NULL.
Result<std::optional<std::int64_t>> KnownInterval(Translation& query, Expr interval);
// Refuses a constant that is no zone.
Result<void> CheckZoneArgument(Call& call, std::size_t i);
std::string UnknownZoneMessage(std::string_view id);

// Whether `word` is one of `words`, which have | between them, in any case.
bool IsAmong(std::string_view word, std::string_view words);

}  // namespace skep::query
