#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "skep/query/types/sql_type.h"
#include "skep/schema/time.h"

// Times to and from text, as Spark's CAST does it.
namespace skep::query {

std::optional<std::int32_t> ParseDate(std::string_view text);
// `zone` is for a text that names none.
std::optional<std::int64_t> ParseTimestamp(std::string_view text, const TimeZone& zone);
// For a TIMESTAMP_NTZ: a zone is checked, and then passed over.
std::optional<std::int64_t> ParseWallClock(std::string_view text);
// Whether the text is a timestamp that names its zone.
bool NamesItsZone(std::string_view text);
std::string DateText(std::int64_t days);
std::string TimestampText(std::int64_t instant, const TimeZone& zone);
// The same two, added to a buffer.
void AppendDateText(std::int64_t days, std::string& text);
void AppendTimestampText(std::int64_t instant, const TimeZone& zone, std::string& text);
// "INTERVAL '1' DAY"
std::string IntervalText(std::int64_t value, const SqlType& type);

}  // namespace skep::query
