#include "skep/format/hybrid_values.h"

#include <span>

#include <arrow/array/data.h>
#include <arrow/type.h>

namespace skep {

void LeaveHybridCalendar(arrow::ArrayData& data, const StoredTime& times) {
  // Well before the year 1. Earlier values are left for the caller to refuse.
  constexpr std::int64_t kEarliestDay = -1'000'000;
  for (const auto& child : data.child_data) LeaveHybridCalendar(*child, times);
  if (data.length == 0) return;
  if (data.type->id() == arrow::Type::DATE32) {
    for (std::int32_t& day : std::span(data.GetMutableValues<std::int32_t>(1), data.length)) {
      if (day >= kEarliestDay) day = static_cast<std::int32_t>(FromHybridDay(day));
    }
  }
  if (data.type->id() != arrow::Type::TIMESTAMP) return;
  const auto& type = static_cast<const arrow::TimestampType&>(*data.type);
  if (type.timezone().empty() || type.unit() == arrow::TimeUnit::NANO) return;
  const std::int64_t micros = type.unit() == arrow::TimeUnit::MILLI ? 1000 : 1;
  for (std::int64_t& time : std::span(data.GetMutableValues<std::int64_t>(1), data.length)) {
    if (time < kJavaZonesBegin / micros && time >= kEarliestDay * kMicrosPerDay / micros) {
      time = times.Load(time * micros) / micros;
    }
  }
}

}  // namespace skep
