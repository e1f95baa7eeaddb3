#pragma once

#include <cstdint>
#include <optional>

#include "skep/query/functions/json/json_reader.h"
#include "skep/query/types/sql_type.h"
#include "skep/schema/time.h"

// The reader's token as a value of from_json's schema. None if Spark takes it for no such value.
namespace skep::query {

// For a BOOLEAN, an integer, a DECIMAL without its point, a DATE or a TIMESTAMP.
std::optional<Int128> ReadJsonExact(JsonReader& reader, const SqlType& type, const TimeZone& zone);
// For a FLOAT or a DOUBLE.
std::optional<double> ReadJsonReal(JsonReader& reader, Kind kind);

}  // namespace skep::query
