// Times from numbers, and numbers from times.

#include <cmath>

#include <fmt/format.h>

#include "skep/query/functions/casts/number_text.h"
#include "skep/query/functions/times/calendar.h"
#include "skep/query/functions/times/time_calls.h"
#include "skep/query/functions/times/zone_ids.h"

namespace skep::query {
namespace {

std::int64_t MicrosOfNamedUnit(std::string_view function) {
  if (function.ends_with("seconds")) return kMicrosPerSecond;
  return function.ends_with("millis") ? 1000 : 1;
}

Result<Expr> UnitsSinceEpoch(Call& call) {
  SKEP_TRY(TakeOnly(call, 0, Kind::kTimestamp));
  return call.Run(Kind::kBigInt, [unit = MicrosOfNamedUnit(call.name)](Row in, Slot out) {
    out.SetInteger(FloorDivide(in[0].Integer(), unit));
  });
}

void KeepDayNumber(Row in, Slot out) { out.SetInteger(in[0].Integer()); }

Result<Expr> UnixDate(Call& call) {
  SKEP_TRY(TakeOnly(call, 0, Kind::kDate));
  return call.Run(Kind::kInt, KeepDayNumber);
}

Result<Expr> DateFromUnixDate(Call& call) {
  SKEP_TRY(call.Take({Kind::kInt}));
  return call.Run(Kind::kDate, KeepDayNumber);
}

Result<Expr> TimestampOfUnits(Call& call) {
  if (!call.type(0).is_integral()) SKEP_TRY(TakeOnly(call, 0, Kind::kBigInt));
  return call.Run(Kind::kTimestamp, [unit = MicrosOfNamedUnit(call.name)](Row in, Slot out) {
    SetTimeOrFail(out, AsInt64(in[0].Unscaled() * unit));
  });
}

void TimestampOfRealSeconds(Row in, Slot out) {
  if (!std::isfinite(in[0].Real())) return out.SetNull();
  const double micros = in[0].Real() * kMicrosPerSecond;
  if (std::abs(micros) >= 0x1p63) return out.SetInteger(micros < 0 ? INT64_MIN : INT64_MAX);
  out.SetInteger(static_cast<std::int64_t>(micros));
}

void TimestampOfDecimalSeconds(Row in, Slot out) {
  const int scale = in[0].type().scale;
  const Int128 digits = in[0].Unscaled();
  if (scale <= 6)
    return SetTimeOrFail(out,
                         AsInt64(digits) ? AsInt64(digits * PowerOfTen(6 - scale)) : std::nullopt);
  if (digits % PowerOfTen(scale - 6) != 0)
    return out.Fail(DecimalText(digits, scale) + " is finer than a microsecond");
  SetTimeOrFail(out, AsInt64(digits / PowerOfTen(scale - 6)));
}

Result<Expr> TimestampOfSeconds(Call& call) {
  if (call.type(0).is_floating()) return call.Run(Kind::kTimestamp, TimestampOfRealSeconds);
  if (call.type(0).kind == Kind::kDecimal)
    return call.Run(Kind::kTimestamp, TimestampOfDecimalSeconds);
  return TimestampOfUnits(call);
}

// Of the first three arguments. If there is none, `out` has been told.
std::optional<std::int64_t> DayOfArguments(Row in, Slot out) {
  const auto date = CalendarDate::Find(in[0].Integer(), in[1].Integer(), in[2].Integer());
  if (date) return date->Days();
  out.Invalid([&] {
    return fmt::format("there is no day {} in month {} of year {}", in[2].Integer(),
                       in[1].Integer(), in[0].Integer());
  });
  return std::nullopt;
}

Result<Expr> MakeDate(Call& call) {
  SKEP_TRY(call.Take({Kind::kInt}));
  return call.Run(Kind::kDate, [](Row in, Slot out) {
    if (const auto days = DayOfArguments(in, out)) SetTimeOrFail(out, days);
  });
}

// A second of exactly 60 begins the next minute.
void MakeTimestampIn(const TimeZone& zone, Row in, Slot out) {
  const auto days = DayOfArguments(in, out);
  if (!days) return;
  const std::int64_t hour = in[3].Integer();
  const std::int64_t minute = in[4].Integer();
  const std::int64_t micros = in[5].Integer();
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0 ||
      micros > kMicrosPerMinute) {
    return out.Invalid([&] {
      return fmt::format("{}:{}:{} is not a time of day", hour, minute, DecimalText(micros, 6));
    });
  }
  WallTime wall = WallTime::AtOffset((((hour * 60) + minute) * kMicrosPerMinute) + micros, 0);
  wall.days += *days;
  SetTimeOrFail(out, wall.InstantIn(zone));
}

Result<Expr> MakeTimestamp(Call& call) {
  SKEP_TRY(call.Take({Kind::kInt, Kind::kInt, Kind::kInt, Kind::kInt, Kind::kInt,
                      SqlType::Decimal(16, 6), Kind::kString}));
  if (call.size() == 6) {
    return call.Run(Kind::kTimestamp, [zone = call.query.Zone()](Row in, Slot out) {
      MakeTimestampIn(zone, in, out);
    });
  }
  SKEP_TRY(CheckZoneArgument(call, 6));
  return call.Run(Kind::kTimestamp, [](Row in, Slot out) {
    const TimeZone* const zone = FindZoneId(in[6].Text());
    if (zone == nullptr) return out.Fail(UnknownZoneMessage(in[6].Text()));
    MakeTimestampIn(*zone, in, out);
  });
}

// The sum of the arguments, each in its unit. Every partial sum must fit too.
Result<Expr> MakeIntervalOf(Call& call, const SqlType& result, std::vector<std::int64_t> units) {
  call.Default(0, Expr::Integer(0));
  SKEP_TRY(call.Take({Kind::kInt, Kind::kInt, Kind::kInt, SqlType::Decimal(18, 6)}));
  return call.Run(result, [units = std::move(units)](Row in, Slot out) {
    std::optional<std::int64_t> sum = 0;
    for (std::size_t i = 0; i < in.size() && sum; ++i) {
      const auto part = AsInt64(in[i].Unscaled() * units[i]);
      sum = part ? AsInt64(Int128{*sum} + *part) : std::nullopt;
    }
    SetTimeOrFail(out, sum);
  });
}

Result<Expr> MakeYearMonth(Call& call) {
  return MakeIntervalOf(call, SqlType::Interval(TimeUnit::kYear, TimeUnit::kMonth), {12, 1});
}

Result<Expr> MakeDayTime(Call& call) {
  return MakeIntervalOf(call, SqlType::Interval(TimeUnit::kDay, TimeUnit::kSecond),
                        {kMicrosPerDay, kMicrosPerHour, kMicrosPerMinute, 1});
}

}  // namespace

std::vector<Function> TimeNumberFunctions() {
  return {
      {"unix_seconds|unix_millis|unix_micros", 1, 1, UnitsSinceEpoch},
      {"unix_date", 1, 1, UnixDate},
      {"date_from_unix_date", 1, 1, DateFromUnixDate},
      {"timestamp_seconds", 1, 1, TimestampOfSeconds},
      {"timestamp_millis|timestamp_micros", 1, 1, TimestampOfUnits},
      {"make_date", 3, 3, MakeDate},
      {"make_timestamp", 6, 7, MakeTimestamp},
      {"make_ym_interval", 0, 2, MakeYearMonth},
      {"make_dt_interval", 0, 4, MakeDayTime},
  };
}

}  // namespace skep::query
