#include "skep/rows/scalar_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iterator>

#include <fmt/format.h>
#include <simdjson.h>

#include "skep/base/text.h"
#include "skep/schema/sort_key.h"

namespace skep {
namespace {

// 0000-01-01 and 9999-12-31. The year 0 is where the year 1 begins, seen from another zone.
constexpr std::int64_t kFirstDay = -719'528;
constexpr std::int64_t kLastDay = 2'932'896;

template <typename Real>
void AppendReal(Real value, std::string& out) {
  if (std::isnan(value)) {
    out += R"("NaN")";
  } else if (std::isinf(value)) {
    out += value < 0 ? R"("-Infinity")" : R"("Infinity")";
  } else {
    const std::size_t start = out.size();
    fmt::format_to(std::back_inserter(out), "{}", value);
    // Parsers take "-0" for an integer, which has no sign.
    if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
  }
}

void AppendOffset(int offset, std::string& out) {
  if (offset == 0) {
    out += 'Z';
    return;
  }
  const int seconds = std::abs(offset);
  fmt::format_to(std::back_inserter(out), "{}{:02}:{:02}", offset < 0 ? '-' : '+', seconds / 3600,
                 seconds / 60 % 60);
  if (seconds % 60 != 0) fmt::format_to(std::back_inserter(out), ":{:02}", seconds % 60);
}

// JSON allows no "+1", "007", ".5" or "5.", all of which a directory's name may have.
void AppendNumberText(std::string_view text, std::string& out) {
  if (text.starts_with('-')) out += '-';
  text.remove_prefix(std::min(text.find_first_not_of("+-0"), text.size()));
  if (text.empty() || text.starts_with('.')) out += '0';
  out += text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0));
}

}  // namespace

bool AppendJsonString(std::string_view text, std::string& out) {
  if (!simdjson::validate_utf8(text)) return false;
  thread_local simdjson::builder::string_builder builder;
  builder.clear();
  builder.escape_and_append_with_quotes(text);
  std::string_view quoted;
  Check(builder.view().get(quoted) == simdjson::SUCCESS, "a string fits in memory");
  out += quoted;
  return true;
}

void AppendJsonReal(float value, std::string& out) { AppendReal(value, out); }
void AppendJsonReal(double value, std::string& out) { AppendReal(value, out); }

void AppendJsonDecimal(std::string_view digits, int scale, std::string& out) {
  if (digits.starts_with('-')) {
    out += '-';
    digits.remove_prefix(1);
  }
  fmt::format_to(std::back_inserter(out), "{:0>{}}", digits, scale + 1);
  if (scale > 0) out.insert(out.size() - scale, 1, '.');
}

bool AppendJsonDate(std::int64_t days, std::string& out) {
  if (days < kFirstDay || days > kLastDay) return false;
  fmt::format_to(std::back_inserter(out), R"("{}")", FormatDate(days));
  return true;
}

bool AppendJsonTime(std::int64_t ticks, std::int64_t ticks_per_second, const TimeZone& zone,
                    std::string& out) {
  constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
  const std::int64_t seconds = FloorDivide(ticks, ticks_per_second);
  const std::int64_t day = FloorDivide(seconds, kSecondsPerDay);
  if (day < kFirstDay || day > kLastDay + 1) return false;
  int offset = zone.OffsetSecondsAt(seconds * kMicrosPerSecond);
  if (FloorDivide(seconds + offset, kSecondsPerDay) > kLastDay) {
    // The common "end of time" value was written further west: keep its year at four digits.
    const bool is_early = seconds - (day * kSecondsPerDay) < kSecondsPerDay / 2;
    offset = day > kLastDay ? (is_early ? -12 : -18) * 3600 : 0;
  }
  const CivilTime time = CivilTime::FromLocal((seconds + offset) * kMicrosPerSecond);
  if (time.year < 0 || time.year > 9999) return false;
  fmt::format_to(std::back_inserter(out), "\"{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", time.year,
                 time.month, time.day, time.hour, time.minute, time.second);
  if (const std::int64_t rest = ticks % ticks_per_second; rest != 0) {
    const std::int64_t fraction = rest < 0 ? rest + ticks_per_second : rest;
    fmt::format_to(std::back_inserter(out), ".{:09}",
                   fraction * (kNanosPerSecond / ticks_per_second));
    out.erase(out.find_last_not_of('0') + 1);
  }
  AppendOffset(offset, out);
  out += '"';
  return true;
}

bool AppendJsonWallClock(std::int64_t ticks, std::int64_t ticks_per_second, std::string& out) {
  if (FloorDivide(FloorDivide(ticks, ticks_per_second), kSecondsPerDay) > kLastDay ||
      !AppendJsonTime(ticks, ticks_per_second, TimeZone(), out))
    return false;
  out.erase(out.size() - 2, 1);  // The Z.
  return true;
}

bool AppendJsonPartitionValue(const PartitionValue& value, TypeKind kind, const TimeZone& zone,
                              std::string& out) {
  if (!value) {
    out += "null";
    return true;
  }
  if (!SortKey(kind, *value)) return AppendJsonString(*value, out);
  switch (kind) {
    case TypeKind::kBoolean:
      out += ToLower(*value);
      return true;
    case TypeKind::kTinyInt:
    case TypeKind::kSmallInt:
    case TypeKind::kInt:
    case TypeKind::kBigInt:
    case TypeKind::kDecimal:
      AppendNumberText(*value, out);
      return true;
    case TypeKind::kFloat:
    case TypeKind::kDouble: {
      double number = 0;
      std::from_chars(value->data(), value->data() + value->size(), number);
      AppendJsonReal(number, out);
      return true;
    }
    case TypeKind::kTimestamp:
      if (const auto instant = ParseTimeMicros(*value, zone)) {
        return AppendJsonTime(*instant, kMicrosPerSecond, zone, out);
      }
      return AppendJsonString(*value, out);
    case TypeKind::kTimestampNtz:
      if (const auto local = ParseTimeMicros(*value, TimeZone()))
        return AppendJsonWallClock(*local, kMicrosPerSecond, out);
      [[fallthrough]];
    default:
      return AppendJsonString(*value, out);
  }
}

}  // namespace skep
