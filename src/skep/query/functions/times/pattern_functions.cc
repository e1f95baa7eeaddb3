#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/times/java_pattern.h"
#include "skep/query/functions/times/time_calls.h"

namespace skep::query {
namespace {

constexpr std::string_view kUsualTimePattern = "yyyy-MM-dd HH:mm:ss";

// A call's second argument, compiled anew only when it changes.
class PatternArgument {
 public:
  // A constant is checked at once.
  static Result<PatternArgument> Take(Call& call, JavaPattern::Use use) {
    SKEP_TRY(call.Take(1, Kind::kString));
    PatternArgument made;
    made.use_ = use;
    if (!call.args[1].is_constant) return made;
    SKEP_ASSIGN(const auto text, call.ConstantText(1));
    if (text) SKEP_TRY(made.Change(*text));
    return made;
  }

  // Null if it has stopped the query.
  const JavaPattern* Of(Row in, Slot out) {
    if (in[1].Text() == text_) return &pattern_;
    const Result<void> changed = Change(in[1].Text());
    if (!changed) out.Fail(changed.error().message);
    return changed ? &pattern_ : nullptr;
  }

  // Before any row: whether it is a constant that does.
  bool requires_offset() const { return pattern_.requires_offset(); }

 private:
  Result<void> Change(std::string_view text) {
    SKEP_ASSIGN(pattern_, JavaPattern::Compile(text, use_));
    text_ = text;
    return {};
  }

  JavaPattern::Use use_ = JavaPattern::Use::kPrinting;
  std::string text_;
  JavaPattern pattern_;
};

// The first argument counts units of so many microseconds. Like Spark's, it wraps around.
Result<Expr> PrintByPattern(Call& call, std::uint64_t unit) {
  SKEP_ASSIGN(auto patterns, PatternArgument::Take(call, JavaPattern::Use::kPrinting));
  return call.Run(Kind::kString, [patterns, unit, zone = call.query.Zone(), text = std::string()](
                                     Row in, Slot out) mutable {
    const JavaPattern* const pattern = patterns.Of(in, out);
    if (pattern == nullptr) return;
    text.clear();
    pattern->Print(static_cast<std::int64_t>(static_cast<std::uint64_t>(in[0].Integer()) * unit),
                   zone, text);
    out.SetText(text);
  });
}

Result<Expr> DateFormat(Call& call) {
  SKEP_TRY(call.Take(0, Kind::kTimestamp));
  return PrintByPattern(call, 1);
}

Result<Expr> TimeToChar(Call& call) {
  if (call.type(0).is_time()) return DateFormat(call);
  return Refuse("it is supported only for a date or a timestamp",
                "use format_number for a number, and date_format for a time in a text");
}

Result<Expr> FromUnixTime(Call& call) {
  call.Default(1, Expr::String(kUsualTimePattern));
  SKEP_TRY(call.Take(0, Kind::kBigInt));
  return PrintByPattern(call, kMicrosPerSecond);
}

// A TIMESTAMP, or a BIGINT of seconds. The pattern counts only for a text.
Result<Expr> ParseByPattern(Call& call, Kind result) {
  const std::int64_t unit = result == Kind::kTimestamp ? 1 : kMicrosPerSecond;
  if (call.type(0).is_time()) {
    call.args.pop_back();
    // With a pattern, Spark takes a wall clock for one in UTC.
    SKEP_TRY(TakeEitherTimestamp(call, 0));
    if (call.type(0).kind == result) return call.args[0];
    return call.Run(result, [unit](Row in, Slot out) { out.SetInteger(in[0].Integer() / unit); });
  }
  SKEP_TRY(TakeOnly(call, 0, Kind::kString));
  SKEP_ASSIGN(auto patterns, PatternArgument::Take(call, JavaPattern::Use::kParsing));
  const TimeZone zone = patterns.requires_offset() ? TimeZone() : call.query.Zone();
  return call.Run(result, [patterns, unit, zone](Row in, Slot out) mutable {
    const JavaPattern* const pattern = patterns.Of(in, out);
    if (pattern == nullptr) return;
    const auto reading = pattern->Parse(in[0].Text());
    if (!reading) {
      return out.Invalid([&] {
        return fmt::format("{} is not a time of the pattern {}", Quote(in[0].Text()),
                           Quote(in[1].Text()));
      });
    }
    const auto instant = reading->Instant(zone);
    if (!instant) return out.Fail(Quote(in[0].Text()) + " is out of the range of timestamp");
    out.SetInteger(*instant / unit);
  });
}

Result<Expr> UnixTimestamp(Call& call) {
  call.Default(0, Expr::Integer(call.query.now, Kind::kTimestamp));
  call.Default(1, Expr::String(kUsualTimePattern));
  SKEP_TRY(TakeOnly(call, 1, Kind::kString));
  return ParseByPattern(call, Kind::kBigInt);
}

Result<Expr> ToDateOrTimestamp(Call& call) {
  const bool is_try = call.name.starts_with("try_");
  const Kind result = call.name.ends_with("date") ? Kind::kDate : Kind::kTimestamp;
  call.is_lenient |= is_try;
  if (!call.type(0).is_time() && !(result == Kind::kTimestamp && call.type(0).is_numeric()))
    SKEP_TRY(call.Take(0, Kind::kString));
  SKEP_TRY(call.Take(1, Kind::kString));
  Expr value = call.args[0];
  if (call.size() == 2) {
    SKEP_ASSIGN(value, ParseByPattern(call, Kind::kTimestamp));
  }
  // The try_ forms cast as if ANSI mode were off, which for a number is not what TRY_CAST does.
  const bool ansi = std::exchange(call.query.ansi, !call.is_lenient);
  Result<Expr> made = Cast(call.query, std::move(value), result);
  call.query.ansi = ansi;
  return made;
}

}  // namespace

std::vector<Function> TimePatternFunctions() {
  return {
      {"date_format", 2, 2, DateFormat},
      {"to_char|to_varchar", 2, 2, TimeToChar},
      {"from_unixtime", 1, 2, FromUnixTime},
      {"unix_timestamp", 0, 2, UnixTimestamp},
      {"to_unix_timestamp", 1, 2, UnixTimestamp},
      {"to_date|try_to_date|to_timestamp|try_to_timestamp", 1, 2, ToDateOrTimestamp},
  };
}

}  // namespace skep::query
