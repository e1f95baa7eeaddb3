#include "skep/query/functions/times/time_arithmetic.h"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/numbers/exact.h"
#include "skep/query/functions/times/calendar.h"
#include "skep/query/functions/times/time_calls.h"

// An overflow, or a division by zero, is an error in both modes.
namespace skep::query {
namespace {

Failure NoTimeOperator(const Call& call) {
  if (call.size() == 1) return call.WrongType(0, "a number or an interval");
  return Refuse(
      fmt::format("it does not take {} and {}", ToString(call.type(0)), ToString(call.type(1))));
}

Result<Expr> NegateInterval(Call& call) {
  if (!call.type(0).is_interval()) return NoTimeOperator(call);
  if (call.name == "positive") return call.args[0];
  return call.Run(call.type(0),
                  [](Row in, Slot out) { SetTimeOrFail(out, AsInt64(-in[0].Unscaled())); });
}

Result<Expr> AddIntervals(Call& call, int sign) {
  if (call.type(0).kind != call.type(1).kind) return NoTimeOperator(call);
  // The cast to the wider type drops what a DECIMAL left below an interval's last unit.
  SKEP_ASSIGN(const SqlType type, Unify(call.query, call.args));
  return call.Run(type, [sign](Row in, Slot out) {
    SetTimeOrFail(out, AsInt64(in[0].Unscaled() + (sign * in[1].Unscaled())));
  });
}

Result<Expr> AddIntervalToDate(Call& call, int sign) {
  return call.Run(Kind::kDate, [sign](Row in, Slot out) {
    if (in[1].type().kind == Kind::kYearMonth)
      return SetTimeOrFail(out, PlusMonths(in[0].Integer(), sign * in[1].Integer()));
    out.SetInteger(in[0].Integer() + (sign * (in[1].Integer() / kMicrosPerDay)));
  });
}

// Each whole 24 hours count as a day on the zone's clocks.
Result<Expr> AddIntervalToTimestamp(Call& call, int sign) {
  const bool has_months = call.type(1).kind == Kind::kYearMonth;
  SKEP_ASSIGN(const auto known, KnownInterval(call.query, call.args[1]));
  const bool is_within_day = !has_months && known && *known / kMicrosPerDay == 0;
  return call.Run(call.type(0), [=, zone = is_within_day ? TimeZone() : ZoneOfClocks(call, 0)](
                                    Row in, Slot out) {
    const auto amount = AsInt64(sign * in[1].Unscaled());
    if (!amount) return SetTimeOrFail(out, std::nullopt);
    SetTimeOrFail(out, has_months ? ShiftInstant(in[0].Integer(), *amount, 0, 0, zone)
                                  : ShiftInstant(in[0].Integer(), 0, *amount / kMicrosPerDay,
                                                 *amount % kMicrosPerDay, zone));
  });
}

// The second argument is an interval.
Result<Expr> AddInterval(Call& call, int sign) {
  if (call.type(0).kind == Kind::kNull) call.args[0] = Expr::Null(call.type(1));
  if (call.type(0).is_interval()) return AddIntervals(call, sign);
  const Kind kind = call.type(0).kind;
  if (kind == Kind::kDate && call.type(1).last <= TimeUnit::kDay)
    return AddIntervalToDate(call, sign);
  const bool is_text = kind == Kind::kString && call.type(1).kind == Kind::kDayTime;
  if (!is_text && !call.type(0).is_time()) return NoTimeOperator(call);
  SKEP_TRY(TakeEitherTimestamp(call, 0));
  SKEP_ASSIGN(Expr sum, AddIntervalToTimestamp(call, sign));
  return is_text ? Cast(call.query, std::move(sum), Kind::kString) : sum;
}

Result<Expr> SubtractTimestamps(Call& call) {
  // Beside a TIMESTAMP_NTZ, even a TIMESTAMP counts as its wall clock.
  const bool has_wall_clock =
      call.type(0).kind == Kind::kTimestampNtz || call.type(1).kind == Kind::kTimestampNtz;
  SKEP_TRY(call.Take({has_wall_clock ? Kind::kTimestampNtz : Kind::kTimestamp}));
  return call.Run(SqlType::Interval(TimeUnit::kDay, TimeUnit::kSecond),
                  [zone = ZoneOfClocks(call, 0)](Row in, Slot out) {
                    SetTimeOrFail(out, AsInt64(WallTime::At(in[0].Integer(), zone).Micros() -
                                               WallTime::At(in[1].Integer(), zone).Micros()));
                  });
}

Result<Expr> SubtractDates(Call& call) {
  SKEP_TRY(call.Take({Kind::kDate}));
  return call.Run(SqlType::Interval(TimeUnit::kDay, TimeUnit::kDay), [](Row in, Slot out) {
    SetTimeOrFail(out, AsInt64((in[0].Unscaled() - in[1].Unscaled()) * kMicrosPerDay));
  });
}

Result<Expr> AddOrSubtractTimes(Call& call) {
  const int sign = call.name == "+" ? 1 : -1;
  const auto is = [&](std::size_t i, Kind kind) { return call.type(i).kind == kind; };
  if (call.type(0).is_interval() && is(1, Kind::kNull)) call.args[1] = Expr::Null(call.type(0));
  if (sign > 0 && !call.type(1).is_interval() &&
      (call.type(0).is_interval() || call.type(1).is_time()))
    std::swap(call.args[0], call.args[1]);
  if (call.type(0).is_time() && is(1, Kind::kNull)) {
    call.args[1] =
        Expr::Null(sign > 0 ? SqlType::Interval(TimeUnit::kDay, TimeUnit::kSecond) : call.type(0));
  }
  if (call.type(1).is_interval()) return AddInterval(call, sign);
  // Outside ANSI mode, Spark takes a text for a number, unless a date is subtracted from it.
  const bool has_text_as_number =
      !call.query.ansi && !is(1, Kind::kDate) && (is(0, Kind::kString) || is(1, Kind::kString));
  if (sign < 0 && !has_text_as_number) {
    const auto has = [&](Kind kind) { return is(0, kind) || is(1, kind); };
    if (has(Kind::kTimestamp) || has(Kind::kTimestampNtz)) return SubtractTimestamps(call);
    if (is(1, Kind::kDate) || is(1, Kind::kString)) return SubtractDates(call);
  }
  if (!is(0, Kind::kDate) || is(1, Kind::kString)) return NoTimeOperator(call);
  return call.Apply(sign > 0 ? "date_add" : "date_sub", call.args);
}

void ScaleIntervalBy(bool divides, Row in, Slot out) {
  const bool is_real = in[1].type().is_floating();
  if (divides && (is_real ? in[1].Real() == 0 : in[1].Unscaled() == 0))
    return out.Fail("an interval is divided by zero");
  if (is_real) {
    const auto value = static_cast<double>(in[0].Integer());
    const double scaled = std::round(divides ? value / in[1].Real() : value * in[1].Real());
    if (scaled >= -0x1p63 && scaled < 0x1p63)
      return SetTimeOrFail(out, static_cast<std::int64_t>(scaled));
    return SetTimeOrFail(out, std::nullopt);
  }
  const auto scaled =
      (divides ? ExactQuotient : ExactProduct)(Exact::Of(in[0]), Exact::Of(in[1]), /*scale=*/0);
  SetTimeOrFail(out, scaled.and_then(AsInt64));
}

Result<Expr> ScaleInterval(Call& call) {
  const bool divides = call.name == "/";
  if (!divides && !call.type(0).is_interval()) std::swap(call.args[0], call.args[1]);
  if (!call.type(0).is_interval()) return NoTimeOperator(call);
  SKEP_ASSIGN(call.args[1], CoerceToNumber(call.query, call.args[1]));
  return call.Run(call.type(0).kind == Kind::kYearMonth
                      ? SqlType::Interval(TimeUnit::kYear, TimeUnit::kMonth)
                      : SqlType::Interval(TimeUnit::kDay, TimeUnit::kSecond),
                  [divides](Row in, Slot out) { ScaleIntervalBy(divides, in, out); });
}

}  // namespace

Result<Expr> TimeArithmetic(Call& call) {
  if (call.size() == 1) return NegateInterval(call);
  if (call.name == "+" || call.name == "-") return AddOrSubtractTimes(call);
  if (call.name == "*" || call.name == "/") return ScaleInterval(call);
  return NoTimeOperator(call);
}

}  // namespace skep::query
