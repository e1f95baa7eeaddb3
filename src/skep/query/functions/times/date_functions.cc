#include <cmath>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/times/calendar.h"
#include "skep/query/functions/times/time_calls.h"

namespace skep::query {
namespace {

Result<void> TakeDayCount(Call& call, std::size_t i) {
  const Kind kind = call.type(i).kind;
  if (kind == Kind::kString && call.query.ansi) return call.Take(i, Kind::kInt);
  if (kind == Kind::kString && call.args[i].is_constant) {
    SKEP_ASSIGN(const auto text, call.ConstantText(i));
    SKEP_ASSIGN(call.args[i], Cast(call.query, call.args[i], Kind::kInt, /*is_try=*/true));
    SKEP_ASSIGN(const auto digits, call.query.Evaluate(call.args[i]));
    if (!digits)
      return Refuse(fmt::format("{} is not a number of days", text ? Quote(*text) : "NULL"));
  } else if (kind != Kind::kNull && (kind < Kind::kTinyInt || kind > Kind::kInt)) {
    return Refuse(fmt::format("the number of days is {}, but must be int", ToString(call.type(i))),
                  "write CAST(... AS INT) around it, as Spark requires too");
  }
  return call.Take(i, Kind::kInt);
}

// Like Spark's, it wraps around in both modes.
Result<Expr> AddDays(Call& call) {
  SKEP_TRY(call.Take(0, Kind::kDate));
  SKEP_TRY(TakeDayCount(call, 1));
  return call.Run(Kind::kDate, [sign = call.name == "date_sub" ? -1 : 1](Row in, Slot out) {
    out.SetInteger(in[0].Integer() + (sign * in[1].Integer()));
  });
}

Result<Expr> DaysBetween(Call& call) {
  SKEP_TRY(call.Take({Kind::kDate}));
  return call.Run(Kind::kInt,
                  [](Row in, Slot out) { out.SetInteger(in[0].Integer() - in[1].Integer()); });
}

Result<Expr> AddMonths(Call& call) {
  SKEP_TRY(call.Take({Kind::kDate, Kind::kInt}));
  return call.Run(Kind::kDate, [](Row in, Slot out) {
    SetTimeOrFail(out, PlusMonths(in[0].Integer(), in[1].Integer()));
  });
}

// What is less than a month counts in months of 31 days.
Result<Expr> MonthsBetween(Call& call) {
  call.Default(2, Expr::Boolean(true));
  SKEP_TRY(call.Take({Kind::kTimestamp, Kind::kTimestamp, Kind::kBoolean}));
  return call.Run(Kind::kDouble, [zone = call.query.Zone()](Row in, Slot out) {
    const CalendarDate end = CalendarDate::Of(WallTime::At(in[0].Integer(), zone).days);
    const CalendarDate start = CalendarDate::Of(WallTime::At(in[1].Integer(), zone).days);
    auto months = static_cast<double>(end.Months() - start.Months());
    if (end.day == start.day || (end.day == end.MonthLength() && start.day == start.MonthLength()))
      return out.SetReal(months);
    const auto end_midnight = StartOfDay(end.Days(), zone);
    const auto start_midnight = StartOfDay(start.Days(), zone);
    if (!end_midnight || !start_midnight) return out.Fail("a time is out of range");
    const std::int64_t seconds = ((end.day - start.day) * kSecondsPerDay) +
                                 ((in[0].Integer() - *end_midnight) / kMicrosPerSecond) -
                                 ((in[1].Integer() - *start_midnight) / kMicrosPerSecond);
    months += static_cast<double>(seconds) / (31 * kSecondsPerDay);
    out.SetReal(in[2].Boolean() ? std::floor((months * 1e8) + 0.5) / 1e8 : months);
  });
}

Result<Expr> LastDay(Call& call) {
  SKEP_TRY(call.Take({Kind::kDate}));
  return call.Run(Kind::kDate, [](Row in, Slot out) {
    const CalendarDate date = CalendarDate::Of(in[0].Integer());
    out.SetInteger(in[0].Integer() + date.MonthLength() - date.day);
  });
}

Result<Expr> NextDay(Call& call) {
  SKEP_TRY(call.Take({Kind::kDate, Kind::kString}));
  return call.Run(Kind::kDate, [](Row in, Slot out) {
    const std::string_view word = in[1].Text();
    const std::int64_t first = in[0].Integer() + 1;
    for (std::int64_t days = first; days < first + 7; ++days) {
      std::string_view name = kWeekdayNames[WeekdayOf(days)];
      if (word.size() == 2 || word.size() == 3) name = name.substr(0, word.size());
      if (EqualsIgnoreCase(word, name)) return out.SetInteger(days);
    }
    out.Invalid([&] { return fmt::format("{} is not a day of the week", Quote(word)); });
  });
}

Result<Expr> CurrentDate(Call& call) {
  return Expr::Integer(WallTime::At(call.query.now, call.query.Zone()).days, Kind::kDate);
}

// Where trunc and date_trunc cut: at a multiple of so many months, or else of microseconds.
struct TimeCut {
  std::string_view words;
  int months;
  std::int64_t micros;

  bool is_above_days() const { return months != 0 || micros > kMicrosPerDay; }

  // For one that is above days.
  std::int64_t FirstDay(std::int64_t days) const {
    if (months == 0) return days - WeekdayOf(days);
    const CalendarDate date = CalendarDate::Of(days);
    return CalendarDate{.year = date.year, .month = date.month - ((date.month - 1) % months)}
        .Days();
  }

  std::optional<std::int64_t> FirstInstant(std::int64_t instant, const TimeZone& zone) const {
    const int offset = zone.OffsetSecondsAt(instant);
    WallTime wall = WallTime::AtOffset(instant, offset);
    if (is_above_days()) return StartOfDay(FirstDay(wall.days), zone);
    wall.micros -= wall.micros % micros;
    return wall.InstantPreferring(zone, offset);
  }
};

constexpr auto kTimeCuts = std::to_array<TimeCut>({
    {"year|yyyy|yy", 12, 0},
    {"quarter", 3, 0},
    {"month|mm|mon", 1, 0},
    {"week", 0, 7 * kMicrosPerDay},
    {"day|dd", 0, kMicrosPerDay},
    {"hour", 0, kMicrosPerHour},
    {"minute", 0, kMicrosPerMinute},
    {"second", 0, kMicrosPerSecond},
    {"millisecond", 0, 1000},
    {"microsecond", 0, 1},
});

// Remembers its last answer.
class TimeCutFinder {
 public:
  const TimeCut* Find(std::string_view word) {
    if (word == word_) return cut_;
    word_ = word;
    cut_ = nullptr;
    for (const TimeCut& cut : kTimeCuts) {
      if (IsAmong(word, cut.words)) cut_ = &cut;
    }
    return cut_;
  }

 private:
  std::string word_;
  const TimeCut* cut_ = nullptr;
};

Result<Expr> TruncateDate(Call& call) {
  SKEP_TRY(call.Take({Kind::kDate, Kind::kString}));
  if (const auto& word = call.args[1].literal) {
    const TimeCut* const cut = TimeCutFinder().Find(*word);
    if (cut == nullptr || !cut->is_above_days()) return Expr::Null(Kind::kDate);
  }
  return call.Run(Kind::kDate, [cuts = TimeCutFinder()](Row in, Slot out) mutable {
    const TimeCut* const cut = cuts.Find(in[1].Text());
    if (cut == nullptr || !cut->is_above_days()) return out.SetNull();
    out.SetInteger(cut->FirstDay(in[0].Integer()));
  });
}

Result<Expr> TruncateTimestamp(Call& call) {
  SKEP_TRY(call.Take({Kind::kString, Kind::kTimestamp}));
  const auto& word = call.args[0].literal;
  if (word && TimeCutFinder().Find(*word) == nullptr) return Expr::Null(Kind::kTimestamp);
  const bool needs_zone = !word || !IsAmong(*word, "second|millisecond|microsecond");
  return call.Run(Kind::kTimestamp, [zone = needs_zone ? call.query.Zone() : TimeZone(),
                                     cuts = TimeCutFinder()](Row in, Slot out) mutable {
    const TimeCut* const cut = cuts.Find(in[0].Text());
    if (cut == nullptr) return out.SetNull();
    SetTimeOrFail(out, cut->FirstInstant(in[1].Integer(), zone));
  });
}

}  // namespace

std::vector<Function> DateFunctions() {
  return {
      {"current_date|curdate", 0, 0, CurrentDate},
      {"date_add|dateadd|date_sub", 2, 2, AddDays},
      {"datediff|date_diff", 2, 2, DaysBetween},
      {"add_months", 2, 2, AddMonths},
      {"months_between", 2, 3, MonthsBetween},
      {"last_day", 1, 1, LastDay},
      {"next_day", 2, 2, NextDay},
      {"trunc", 2, 2, TruncateDate},
      {"date_trunc", 2, 2, TruncateTimestamp},
  };
}

}  // namespace skep::query
