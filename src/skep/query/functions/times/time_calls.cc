#include "skep/query/functions/times/time_calls.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/times/zone_ids.h"

namespace skep::query {

std::vector<Function> TimeFunctions() {
  std::vector<Function> all;
  for (const auto part : {DateFunctions, TimestampFunctions, TimeFieldFunctions,
                          TimePatternFunctions, TimeNumberFunctions, TimeLiteralFunctions}) {
    for (const Function& function : part()) all.push_back(function);
  }
  return all;
}

void SetTimeOrFail(Slot out, std::optional<std::int64_t> value) {
  const bool is_narrow = out.type().kind == Kind::kDate || out.type().kind == Kind::kYearMonth;
  if (value && (!is_narrow || std::in_range<std::int32_t>(*value))) return out.SetInteger(*value);
  out.Fail(fmt::format("the result is out of the range of {}", ToString(out.type())));
}

Result<void> TakeOnly(Call& call, std::size_t i, const SqlType& type) {
  if (call.type(i).kind == Kind::kNull) call.args[i] = Expr::Null(type);
  if (call.type(i) != type) return call.WrongType(i, ToString(type));
  return {};
}

Result<void> TakeEitherTimestamp(Call& call, std::size_t i) {
  return call.type(i).kind == Kind::kTimestampNtz ? Result<void>() : call.Take(i, Kind::kTimestamp);
}

TimeZone ZoneOfClocks(Call& call, std::size_t i) {
  return call.type(i).kind == Kind::kTimestampNtz ? TimeZone() : call.query.Zone();
}

Result<std::optional<std::int64_t>> KnownInterval(Translation& query, Expr interval) {
  if (!interval.is_constant) return std::nullopt;
  interval.type = interval.type.kind == Kind::kYearMonth ? Kind::kInt : Kind::kBigInt;
  SKEP_ASSIGN(const auto text, query.Evaluate(interval));
  return text.and_then(ParseInteger);
}

Result<void> CheckZoneArgument(Call& call, std::size_t i) {
  if (!call.args[i].is_constant) return {};
  SKEP_ASSIGN(const auto id, call.ConstantText(i));
  if (!id || FindZoneId(*id) != nullptr) return {};
  return Refuse(UnknownZoneMessage(*id),
                "use a name such as Asia/Shanghai or UTC, or an offset such as +08:00");
}

std::string UnknownZoneMessage(std::string_view id) {
  return fmt::format("{} is not a time zone", Quote(id));
}

bool IsAmong(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    const std::string_view first = words.substr(0, words.find('|'));
    if (EqualsIgnoreCase(word, first)) return true;
    words.remove_prefix(std::min(words.size(), first.size() + 1));
  }
  return false;
}

}  // namespace skep::query
