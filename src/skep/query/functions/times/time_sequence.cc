#include <span>

#include <fmt/format.h>

#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/times/calendar.h"
#include "skep/query/functions/times/time_calls.h"

namespace skep::query {
namespace {

constexpr std::int64_t kMostTimesInSequence = 100'000'000;

struct SequenceStep {
  static SequenceStep Of(Row in) {
    if (in.size() == 2) return {.days = in[0].Integer() <= in[1].Integer() ? 1 : -1};
    const std::int64_t value = in[2].Integer();
    if (in[2].type().kind == Kind::kYearMonth) return {.months = value};
    return {.days = value / kMicrosPerDay, .micros = value % kMicrosPerDay};
  }

  Int128 RoughMicros() const { return (Int128{(months * 28) + days} * kMicrosPerDay) + micros; }

  std::int64_t months = 0;
  std::int64_t days = 0;
  std::int64_t micros = 0;
};

// False if it has stopped the query.
bool BeginTimeSequence(Int128 distance, Int128 step, Slot out) {
  if (distance != 0 && (step == 0 || (step < 0) != (distance < 0))) {
    out.Fail("the step does not lead from the start to the end");
    return false;
  }
  if (distance != 0 && distance / step >= kMostTimesInSequence) {
    out.Fail(fmt::format("it would have more than {} elements", kMostTimesInSequence));
    return false;
  }
  out.Begin();
  return true;
}

void FillEvenSequence(Row in, std::int64_t step, Slot out) {
  const Int128 distance = in[1].Unscaled() - in[0].Unscaled();
  if (!BeginTimeSequence(distance, step, out)) return;
  const Int128 steps = distance == 0 ? 0 : distance / step;
  for (Int128 i = 0; i <= steps; ++i)
    out.Append().SetInteger(static_cast<std::int64_t>(in[0].Integer() + (i * step)));
}

// Spark steps on the zone's clocks even for dates.
void FillSequenceOnClocks(Row in, SequenceStep step, const TimeZone& zone, Slot out) {
  const bool has_dates = in[0].type().kind == Kind::kDate;
  const auto start = has_dates ? StartOfDay(in[0].Integer(), zone) : in[0].Integer();
  const auto stop = has_dates ? StartOfDay(in[1].Integer(), zone) : in[1].Integer();
  if (!start || !stop) return SetTimeOrFail(out, std::nullopt);
  if (!BeginTimeSequence(Int128{*stop} - *start, step.RoughMicros(), out)) return;
  const bool rises = step.RoughMicros() > 0;
  for (std::int64_t i = 0;; ++i) {
    const auto time = ShiftInstant(*start, i * step.months, i * step.days, i * step.micros, zone);
    if (!time) return SetTimeOrFail(out, std::nullopt);
    // Going down, Spark takes in one more microsecond.
    if (rises ? *time > *stop : Int128{*time} + 1 < *stop) return;
    out.Append().SetInteger(has_dates ? WallTime::At(*time, zone).days : *time);
  }
}

void FillTimeSequence(Row in, const TimeZone& zone, Slot out) {
  const SequenceStep step = SequenceStep::Of(in);
  const bool has_dates = in[0].type().kind == Kind::kDate;
  if (step.months == 0 && step.days == 0) {
    if (has_dates) return out.Fail("the step between dates must be at least a day");
    return FillEvenSequence(in, step.micros, out);
  }
  if (has_dates && step.months == 0 && step.micros == 0)
    return FillEvenSequence(in, step.days, out);
  FillSequenceOnClocks(in, step, zone, out);
}

Result<bool> SequenceNeedsZone(Call& call) {
  const bool has_dates = call.type(0).kind == Kind::kDate;
  if (call.size() == 2) return !has_dates;
  if (call.type(2).kind == Kind::kYearMonth) return true;
  if (has_dates && call.type(2).last == TimeUnit::kDay) return false;
  SKEP_ASSIGN(const auto step, KnownInterval(call.query, call.args[2]));
  return !step || (has_dates ? *step % kMicrosPerDay : *step / kMicrosPerDay) != 0;
}

}  // namespace

Result<Expr> TimeSequence(Call& call) {
  SKEP_ASSIGN(const SqlType type, Unify(call.query, std::span(call.args).first(2)));
  if (!type.is_time()) return call.WrongType(0, "a date or a timestamp");
  if (call.size() == 3 && !call.type(2).is_interval()) return call.WrongType(2, "an interval");
  SKEP_ASSIGN(const bool needs_zone, SequenceNeedsZone(call));
  return call.Run(SqlType::Array(type), [zone = needs_zone ? ZoneOfClocks(call, 0) : TimeZone()](
                                            Row in, Slot out) { FillTimeSequence(in, zone, out); });
}

}  // namespace skep::query
