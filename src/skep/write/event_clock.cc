#include "skep/write/event_clock.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace skep {
namespace {

constexpr std::int64_t kMicrosPerMilli = 1000;

Time ToTime(std::int64_t instant) { return Time(Duration(FloorDivide(instant, kMicrosPerMilli))); }

}  // namespace

std::optional<EventClock> EventClock::Of(std::span<const KeyTemplate::Part> parts,
                                         TimeParser times) {
  const auto shows = [&](std::string_view letters) {
    return std::ranges::any_of(parts, [&](const auto& part) { return part.pattern.Has(letters); });
  };
  constexpr std::string_view kUnits = "yMdHms";
  std::size_t shown = 0;
  while (shown < kUnits.size() && shows(kUnits.substr(shown, 1))) ++shown;
  const auto is_other = [&](const auto& part) { return !part.source.IsSame(parts.front().source); };
  if (shown == 0 || shows(kUnits.substr(shown)) || shows("haES") ||
      std::ranges::any_of(parts, is_other)) {
    return std::nullopt;
  }
  EventClock clock;
  clock.source_ = parts.front().source;
  clock.times_ = std::move(times);
  clock.unit_ = static_cast<Unit>(shown - 1);
  return clock;
}

Result<std::vector<std::optional<Time>>> EventClock::Read(const DecodedRows& rows,
                                                          const RowChunk& chunk) const {
  SKEP_ASSIGN(const auto instants, source_.Instants(times_, rows, chunk));
  std::vector<std::optional<Time>> times;
  times.reserve(instants.size());
  for (const auto& instant : instants) times.push_back(instant.transform(ToTime));
  return times;
}

Time EventClock::EndOfPeriod(Time time) const {
  constexpr int kMonths = 12;
  const TimeZone& zone = times_.zone();
  const std::int64_t local = zone.ToLocal(time.time_since_epoch().count() * kMicrosPerMilli);
  const CivilTime civil = CivilTime::FromLocal(local);
  const auto next = [&](std::chrono::microseconds step) {
    return (FloorDivide(local, step.count()) + 1) * step.count();
  };
  const auto local_end = [&] {
    switch (unit_) {
      case Unit::kYear:
        return CivilTime{.year = civil.year + 1}.ToLocal();
      case Unit::kMonth:
        return CivilTime{.year = civil.year + (civil.month / kMonths),
                         .month = (civil.month % kMonths) + 1}
            .ToLocal();
      case Unit::kDay:
        return next(std::chrono::days(1));
      case Unit::kHour:
        return next(std::chrono::hours(1));
      case Unit::kMinute:
        return next(std::chrono::minutes(1));
      case Unit::kSecond:
        return next(std::chrono::seconds(1));
    }
    std::unreachable();
  };
  // In an hour that the clocks show twice, the end that ToInstant finds may be the first one.
  return std::max(ToTime(zone.ToInstant(local_end())), time + Duration(1));
}

}  // namespace skep
