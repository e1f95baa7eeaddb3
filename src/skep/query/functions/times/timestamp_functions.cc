#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/times/calendar.h"
#include "skep/query/functions/times/time_calls.h"
#include "skep/query/functions/times/zone_ids.h"

namespace skep::query {
namespace {

Result<Expr> CurrentTimestamp(Call& call) {
  return Expr::Integer(call.query.now, Kind::kTimestamp);
}

Result<Expr> CurrentTimezone(Call& call) { return Expr::String(call.query.Zone().name()); }

Result<Expr> ShiftFromOrToUtc(Call& call) {
  SKEP_TRY(call.Take({Kind::kTimestamp, Kind::kString}));
  SKEP_TRY(CheckZoneArgument(call, 1));
  return call.Run(Kind::kTimestamp, [from = call.name.starts_with("from")](Row in, Slot out) {
    const TimeZone* const zone = FindZoneId(in[1].Text());
    if (zone == nullptr) return out.Fail(UnknownZoneMessage(in[1].Text()));
    SetTimeOrFail(out, from ? WallTime::At(in[0].Integer(), *zone).InstantAtOffset(0)
                            : WallTime::AtOffset(in[0].Integer(), 0).InstantIn(*zone));
  });
}

// So many months, or else microseconds.
struct TimestampUnit {
  std::string_view words;
  std::int64_t months;
  std::int64_t micros;
};

Result<TimestampUnit> TakeTimestampUnit(Call& call) {
  static constexpr auto kUnits = std::to_array<TimestampUnit>({
      {"year", 12, 0},
      {"quarter", 3, 0},
      {"month", 1, 0},
      {"week", 0, 7 * kMicrosPerDay},
      {"day|dayofyear", 0, kMicrosPerDay},
      {"hour", 0, kMicrosPerHour},
      {"minute", 0, kMicrosPerMinute},
      {"second", 0, kMicrosPerSecond},
      {"millisecond", 0, 1000},
      {"microsecond", 0, 1},
  });
  SKEP_ASSIGN(const auto text, call.ConstantText(0));
  const std::string word = text.value_or("NULL");
  call.args.erase(call.args.begin());
  const bool is_taken = call.name == "timestampadd" || !IsAmong(word, "dayofyear");
  for (const TimestampUnit& unit : kUnits) {
    if (is_taken && IsAmong(word, unit.words)) return unit;
  }
  return Refuse(fmt::format("{} is not a unit of time", Quote(word)),
                "use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND or "
                "MICROSECOND");
}

// Days and larger units count on the zone's clocks. Unlike an interval's, 24 hours are no day.
Result<Expr> TimestampAdd(Call& call) {
  SKEP_ASSIGN(const TimestampUnit unit, TakeTimestampUnit(call));
  SKEP_TRY(call.Take(0, Kind::kBigInt));
  SKEP_TRY(TakeEitherTimestamp(call, 1));
  if (unit.months == 0 && unit.micros < kMicrosPerDay) {
    return call.Run(call.type(1), [unit](Row in, Slot out) {
      SetTimeOrFail(out, AsInt64(in[1].Unscaled() + (in[0].Unscaled() * unit.micros)));
    });
  }
  return call.Run(call.type(1), [unit, zone = ZoneOfClocks(call, 1)](Row in, Slot out) {
    const std::int64_t count = in[0].Integer();
    if (!std::in_range<std::int32_t>(count)) return SetTimeOrFail(out, std::nullopt);
    SetTimeOrFail(out, ShiftInstant(in[1].Integer(), count * unit.months,
                                    count * (unit.micros / kMicrosPerDay), 0, zone));
  });
}

std::int64_t WholeMonthsBetween(WallTime start, WallTime end) {
  if (end.days > start.days && end.micros < start.micros) --end.days;
  if (end.days < start.days && end.micros > start.micros) ++end.days;
  const CalendarDate from = CalendarDate::Of(start.days);
  const CalendarDate to = CalendarDate::Of(end.days);
  return (((to.Months() - from.Months()) * 32) + to.day - from.day) / 32;
}

Result<Expr> TimestampDiff(Call& call) {
  SKEP_ASSIGN(const TimestampUnit unit, TakeTimestampUnit(call));
  SKEP_TRY(call.Take({Kind::kTimestamp}));
  return call.Run(Kind::kBigInt, [unit, zone = call.query.Zone()](Row in, Slot out) {
    const WallTime start = WallTime::At(in[0].Integer(), zone);
    const WallTime end = WallTime::At(in[1].Integer(), zone);
    SetTimeOrFail(out, unit.months != 0 ? WholeMonthsBetween(start, end) / unit.months
                                        : AsInt64((end.Micros() - start.Micros()) / unit.micros));
  });
}

}  // namespace

std::vector<Function> TimestampFunctions() {
  return {
      {"current_timestamp|now", 0, 0, CurrentTimestamp},
      {"current_timezone", 0, 0, CurrentTimezone},
      {"from_utc_timestamp|to_utc_timestamp", 2, 2, ShiftFromOrToUtc},
      {"timestampadd", 3, 3, TimestampAdd},
      {"timestampdiff", 3, 3, TimestampDiff},
      {"sequence of times", 2, 3, TimeSequence},
  };
}

}  // namespace skep::query
