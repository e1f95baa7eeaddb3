#include "skep/query/functions/times/time_literals.h"

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/times/calendar.h"
#include "skep/query/functions/times/time_calls.h"
#include "skep/query/functions/times/time_text.h"
#include "skep/query/functions/times/zone_ids.h"

namespace skep::query {
namespace {

Result<Expr> DateLiteral(Call& call) {
  const std::string text = call.args[0].literal.value_or("");
  if (const auto days = ParseDate(text)) return Expr::Integer(*days, Kind::kDate);
  if (auto special = SpecialTime(call.query, text, Kind::kDate)) return *std::move(special);
  return Refuse(fmt::format("{} is not a date", Quote(text)), "write it as 2026-01-05");
}

Result<Expr> TimestampLiteral(Call& call) {
  const std::string text = call.args[0].literal.value_or("");
  if (auto special = SpecialTime(call.query, text, Kind::kTimestamp)) return *std::move(special);
  const auto instant = ParseTimestamp(text, NamesItsZone(text) ? TimeZone() : call.query.Zone());
  if (instant) return Expr::Integer(*instant, Kind::kTimestamp);
  return Refuse(fmt::format("{} is not a timestamp", Quote(text)),
                "write it as 2026-01-05 08:30:00");
}

Result<Expr> WallClockLiteral(Call& call) {
  const std::string text = call.args[0].literal.value_or("");
  if (auto special = SpecialTime(call.query, text, Kind::kTimestampNtz)) return *std::move(special);
  if (const auto local = ParseWallClock(text); local && !NamesItsZone(text))
    return Expr::Integer(*local, Kind::kTimestampNtz);
  return Refuse(fmt::format("{} is not a timestamp without a zone", Quote(text)),
                "write it as 2026-01-05 08:30:00");
}

}  // namespace

std::optional<Expr> SpecialTime(Translation& query, std::string_view text, Kind kind) {
  const std::string lower = ToLower(text = Trim(text));
  const std::string word = lower.substr(0, lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  if (!IsAmong(word, "epoch|now|today|yesterday|tomorrow")) return std::nullopt;
  // A zone may follow, which changes nothing.
  const std::string_view rest = Trim(text.substr(word.size()));
  if (!rest.empty() && (word == "now" || FindZoneId(rest) == nullptr)) return std::nullopt;
  if (word == "epoch") return Expr::Integer(0, kind);
  if (word == "now" && kind == Kind::kTimestamp) return Expr::Integer(query.now, kind);
  const TimeZone& zone = query.Zone();
  const std::int64_t days = WallTime::At(query.now, zone).days + (word == "tomorrow" ? 1 : 0) -
                            (word == "yesterday" ? 1 : 0);
  if (kind == Kind::kTimestampNtz)
    return Expr::Integer(word == "now" ? zone.ToLocal(query.now) : days * kMicrosPerDay, kind);
  return Expr::Integer(kind == Kind::kDate ? days : StartOfDay(days, zone).value_or(0), kind);
}

std::vector<Function> TimeLiteralFunctions() {
  return {
      {"date literal", 1, 1, DateLiteral},
      {"timestamp literal", 1, 1, TimestampLiteral},
      {"timestamp_ntz literal", 1, 1, WallClockLiteral},
      {"interval literal", 1, kAnyNumber, IntervalLiteral},
  };
}

}  // namespace skep::query
