#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/times/calendar.h"
#include "skep/query/functions/times/time_calls.h"

namespace skep::query {
namespace {

// An ISO week belongs to the year of its Thursday.
CalendarDate ThursdayOfWeek(std::int64_t days) {
  return CalendarDate::Of(days - WeekdayOf(days) + 3);
}

struct DateField {
  std::string_view functions;
  std::string_view words;  // For extract.
  std::int64_t (*of)(std::int64_t days);
};

using DayNumber = std::int64_t;

constexpr auto kDateFields = std::to_array<DateField>({
    {"year", "year|y|years|yr|yrs", [](DayNumber n) { return CalendarDate::Of(n).year; }},
    {"", "yearofweek", [](DayNumber n) { return ThursdayOfWeek(n).year; }},
    {"quarter", "quarter|qtr",
     [](DayNumber n) -> std::int64_t { return (CalendarDate::Of(n).month + 2) / 3; }},
    {"month", "month|mon|mons|months",
     [](DayNumber n) -> std::int64_t { return CalendarDate::Of(n).month; }},
    {"weekofyear", "week|w|weeks",
     [](DayNumber n) -> std::int64_t { return (ThursdayOfWeek(n).DayOfYear() + 6) / 7; }},
    {"day|dayofmonth", "day|d|days",
     [](DayNumber n) -> std::int64_t { return CalendarDate::Of(n).day; }},
    {"dayofweek", "dayofweek|dow",
     [](DayNumber n) -> std::int64_t { return WeekdayOf(n + 1) + 1; }},
    {"weekday", "", [](DayNumber n) -> std::int64_t { return WeekdayOf(n); }},
    {"", "dayofweek_iso|dow_iso", [](DayNumber n) -> std::int64_t { return WeekdayOf(n) + 1; }},
    {"dayofyear", "doy",
     [](DayNumber n) -> std::int64_t { return CalendarDate::Of(n).DayOfYear(); }},
});

// By TimeUnit. A field is the count of its units within the next larger one.
struct UnitField {
  std::string_view words;
  std::int64_t size;
  std::int64_t within;
};

constexpr auto kUnitFields = std::to_array<UnitField>({
    {kDateFields[0].words, 12, INT64_MAX},
    {kDateFields[3].words, 1, 12},
    {kDateFields[5].words, kMicrosPerDay, INT64_MAX},
    {"hour|h|hours|hr|hrs", kMicrosPerHour, 24},
    {"minute|m|min|mins|minutes", kMicrosPerMinute, 60},
    {"second|s|sec|seconds|secs", 1, kMicrosPerMinute},  // In microseconds.
});

std::optional<TimeUnit> FindUnitField(std::string_view word) {
  for (std::size_t i = 0; i < kUnitFields.size(); ++i) {
    if (IsAmong(word, kUnitFields[i].words)) return static_cast<TimeUnit>(i);
  }
  return std::nullopt;
}

Result<Expr> RunDateField(Call& call, const DateField& field) {
  SKEP_TRY(call.Take({Kind::kDate}));
  return call.Run(Kind::kInt,
                  [of = field.of](Row in, Slot out) { out.SetInteger(of(in[0].Integer())); });
}

Result<Expr> RunClockField(Call& call, const SqlType& result, UnitField field) {
  SKEP_TRY(TakeEitherTimestamp(call, 0));
  return call.Run(result, [field, zone = ZoneOfClocks(call, 0)](Row in, Slot out) {
    out.SetInteger(WallTime::At(in[0].Integer(), zone).micros / field.size % field.within);
  });
}

Result<Expr> NamedDateField(Call& call) {
  return RunDateField(call, *std::ranges::find_if(kDateFields, [&](const DateField& field) {
                        return IsAmong(call.name, field.functions);
                      }));
}

Result<Expr> NamedClockField(Call& call) {
  std::int64_t size = call.name == "hour" ? kMicrosPerHour : kMicrosPerMinute;
  if (call.name == "second") size = kMicrosPerSecond;
  return RunClockField(call, Kind::kInt, {.size = size, .within = 60});
}

Result<Expr> NameOfDayOrMonth(Call& call) {
  SKEP_TRY(call.Take({Kind::kDate}));
  return call.Run(Kind::kString, [is_day = call.name == "dayname"](Row in, Slot out) {
    const std::int64_t days = in[0].Integer();
    out.SetText(
        (is_day ? kWeekdayNames[WeekdayOf(days)] : kMonthNames[CalendarDate::Of(days).month - 1])
            .substr(0, 3));
  });
}

Result<Expr> ExtractField(Call& call) {
  if (call.type(0).kind != Kind::kString && call.type(0).kind != Kind::kNull)
    return call.WrongType(0, "a string");
  SKEP_ASSIGN(const auto word, call.ConstantText(0));
  if (!word) return Expr::Null(Kind::kDouble);
  call.args.erase(call.args.begin());
  const SqlType source = call.type(0);
  const auto unit = FindUnitField(*word);
  const SqlType seconds = SqlType::Decimal(8, 6);
  if (!source.is_interval()) {
    for (const DateField& field : kDateFields) {
      if (IsAmong(*word, field.words)) return RunDateField(call, field);
    }
    if (unit) {
      return RunClockField(call, unit == TimeUnit::kSecond ? seconds : Kind::kInt,
                           kUnitFields[static_cast<std::size_t>(*unit)]);
    }
  } else if (unit && *unit >= source.first && *unit <= source.last) {
    const UnitField field = kUnitFields[static_cast<std::size_t>(*unit)];
    const SqlType whole = field.within == INT64_MAX ? Kind::kInt : Kind::kTinyInt;
    return call.Run(unit == TimeUnit::kSecond ? seconds : whole, [field](Row in, Slot out) {
      out.SetInteger(in[0].Integer() / field.size % field.within);
    });
  }
  return Refuse(fmt::format("{} has no field {}", ToString(source), Quote(*word)),
                IsAmong(*word, "epoch") ? "use unix_timestamp()" : "");
}

}  // namespace

std::vector<Function> TimeFieldFunctions() {
  std::vector<Function> functions = {
      {"hour|minute|second", 1, 1, NamedClockField},
      {"dayname|monthname", 1, 1, NameOfDayOrMonth},
      {"extract|date_part|datepart", 2, 2, ExtractField},
  };
  for (const DateField& field : kDateFields) {
    if (!field.functions.empty()) functions.push_back({field.functions, 1, 1, NamedDateField});
  }
  return functions;
}

}  // namespace skep::query
