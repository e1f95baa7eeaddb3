#include "skep/query/functions/json/json_scalars.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "skep/base/text.h"
#include "skep/query/functions/casts/number_text.h"
#include "skep/query/functions/times/time_text.h"

namespace skep::query {
namespace {

using JsonToken = JsonReader::Token;

bool AtJsonNumber(const JsonReader& reader) {
  return reader.token() == JsonToken::kInteger || reader.token() == JsonToken::kReal;
}

std::optional<std::int64_t> JsonInteger(const JsonReader& reader, std::int64_t least = INT64_MIN,
                                        std::int64_t most = INT64_MAX) {
  if (reader.token() != JsonToken::kInteger) return std::nullopt;
  const auto value = ParseInteger(reader.Number());
  return value && *value >= least && *value <= most ? value : std::nullopt;
}

std::optional<Int128> JsonDecimal(JsonReader& reader, const SqlType& type) {
  if (AtJsonNumber(reader)) return ParseDecimal(reader.Number(), type.precision, type.scale);
  if (reader.token() != JsonToken::kString) return std::nullopt;
  std::string text = ReplaceLoneSurrogates(reader.Text());
  std::erase(text, ',');
  if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' '; })) return std::nullopt;
  return ParseDecimal(text, type.precision, type.scale);
}

// What Spark tries second, for the sake of its early versions.
std::string WithoutGmt(std::string text) {
  if (const std::size_t at = text.find("GMT"); at != std::string::npos) text.erase(at, 3);
  return text;
}

// Spark counts a number of days in the calendar that is Julian before 1582-10-15.
std::int64_t FromHybridDays(std::int64_t days) {
  constexpr std::int64_t kFirstGregorianDay = -141'427;
  constexpr std::int64_t kJulianMarchOfYearZero = -719'470;
  constexpr std::int64_t kGregorianMarchOfYearZero = -719'468;
  if (days >= kFirstGregorianDay) return days;
  const std::int64_t since = days - kJulianMarchOfYearZero;
  const std::int64_t year = FloorDivide((4 * since) + 3, 1461);
  return kGregorianMarchOfYearZero + since - FloorDivide(year, 100) + FloorDivide(year, 400);
}

std::optional<std::int64_t> JsonDate(JsonReader& reader) {
  if (reader.token() != JsonToken::kString) return std::nullopt;
  const std::string text = ReplaceLoneSurrogates(reader.Text());
  if (const auto date = ParseDate(WithoutGmt(text))) return date;
  const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
  const auto days = ParseInteger(std::string_view(text).substr(has_plus ? 1 : 0));
  if (!days || *days < INT32_MIN || *days > INT32_MAX) return std::nullopt;
  return FromHybridDays(*days);
}

std::optional<Int128> JsonTimestamp(JsonReader& reader, const TimeZone& zone) {
  if (const auto seconds = JsonInteger(reader)) return Int128{*seconds} * kMicrosPerSecond;
  if (reader.token() != JsonToken::kString) return std::nullopt;
  const std::string text = ReplaceLoneSurrogates(reader.Text());
  if (const auto instant = ParseTimestamp(text, zone)) return instant;
  return ParseTimestamp(WithoutGmt(text), zone);
}

}  // namespace

std::optional<Int128> ReadJsonExact(JsonReader& reader, const SqlType& type, const TimeZone& zone) {
  switch (type.kind) {
    case Kind::kBoolean:
      if (reader.token() == JsonToken::kTrue) return 1;
      return reader.token() == JsonToken::kFalse ? std::optional(0) : std::nullopt;
    case Kind::kTinyInt:
      // Jackson takes a byte without a sign too.
      return JsonInteger(reader, INT8_MIN, UINT8_MAX);
    case Kind::kSmallInt:
      return JsonInteger(reader, INT16_MIN, INT16_MAX);
    case Kind::kInt:
      return JsonInteger(reader, INT32_MIN, INT32_MAX);
    case Kind::kDecimal:
      return JsonDecimal(reader, type);
    case Kind::kDate:
      return JsonDate(reader);
    case Kind::kTimestamp:
      return JsonTimestamp(reader, zone);
    default:
      return JsonInteger(reader);
  }
}

std::optional<double> ReadJsonReal(JsonReader& reader, Kind kind) {
  std::string_view text;
  if (AtJsonNumber(reader)) {
    text = reader.Number() == "-0" ? "0" : reader.Number();
  } else if (reader.token() == JsonToken::kString) {
    text = reader.Text();
    if (text == "+INF" || text == "+Infinity") text = "Infinity";
    if (text == "-INF") text = "-Infinity";
    if (text != "NaN" && text != "Infinity" && text != "-Infinity") return std::nullopt;
  }
  return kind == Kind::kFloat ? std::optional<double>(ParseFloat(text)) : ParseDouble(text);
}

}  // namespace skep::query
