#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "skep/schema/partition.h"
#include "skep/schema/time.h"
#include "skep/schema/type.h"

// Single values as JSON. Each call appends to `out`; false means that the value has no JSON form.
namespace skep {

// False unless `text` is UTF-8.
bool AppendJsonString(std::string_view text, std::string& out);

// The shortest digits that read back the same, or "NaN", "Infinity" or "-Infinity".
void AppendJsonReal(float value, std::string& out);
void AppendJsonReal(double value, std::string& out);

// `digits` is a whole number, which is divided by ten to the power of `scale`.
void AppendJsonDecimal(std::string_view digits, int scale, std::string& out);

// These three are false beyond the year 9999 or before the year 0.
bool AppendJsonDate(std::int64_t days, std::string& out);
bool AppendJsonTime(std::int64_t ticks, std::int64_t ticks_per_second, const TimeZone& zone,
                    std::string& out);
bool AppendJsonWallClock(std::int64_t ticks, std::int64_t ticks_per_second, std::string& out);

// A value that is not of its key's type is shown as a string.
bool AppendJsonPartitionValue(const PartitionValue& value, TypeKind kind, const TimeZone& zone,
                              std::string& out);

}  // namespace skep
