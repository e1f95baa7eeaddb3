#include <cstdlib>
#include <string>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/rows/convert/copier.h"

namespace skep {
namespace {

using Id = arrow::Type;

constexpr std::int64_t kNanosPerSecond = 1'000'000'000;

// Copies dates and timestamps alike, as counts of some unit since 1970.
class TimeCopier {
 public:
  TimeCopier(const arrow::DataType& stored, Target target)
      : target_(std::move(target)), zone_(target_.conversion.times.zone()), id_(stored.id()) {
    if (id_ == Id::DATE64) ticks_per_second_ = 1000;
    if (id_ != Id::TIMESTAMP) return;
    const auto& type = static_cast<const arrow::TimestampType&>(stored);
    for (int unit = arrow::TimeUnit::SECOND; unit < type.unit(); ++unit) ticks_per_second_ *= 1000;
    instants_ = !type.timezone().empty() || (target_.conversion.zoneless == ZonelessTimes::kUtc &&
                                             target_.type.kind != TypeKind::kTimestampNtz);
  }

  Result<void> operator()(const arrow::ArraySpan& from, std::int64_t row, ColumnBuilder& to) const {
    const std::int64_t ticks = id_ == Id::DATE32
                                   ? from.GetValues<std::int32_t>(1)[row] * kSecondsPerDay
                                   : from.GetValues<std::int64_t>(1)[row];
    // The first and the last day of one zone reach beyond those of another, by up to 36 hours.
    const std::int64_t day = FloorDivide(ticks, ticks_per_second_ * kSecondsPerDay);
    const bool is_at_edge = !IsWithinYears(day);
    if (is_at_edge && (id_ != Id::TIMESTAMP || !IsWithinYears(day < 0 ? day + 2 : day - 2))) {
      return OutsideYears();
    }
    const Moment moment = ToMoment(ticks);
    const TypeKind kind = target_.type.kind;
    if (is_at_edge && kind != TypeKind::kTimestampNtz &&
        !IsInstantWithinYears(instants_ ? moment.micros : zone_.ToInstant(moment.micros))) {
      return OutsideYears();
    }
    if (!IsTime(kind)) return target_.AppendText(Spell(moment), to);
    if (moment.nanos != 0 && !target_.conversion.times.options().truncate_times) {
      return target_.Refuse(ValueFault::kBeyondMicros, Spell(moment));
    }
    if (kind == TypeKind::kTimestamp) {
      const std::int64_t instant = instants_ ? moment.micros : zone_.ToInstant(moment.micros);
      if (target_.conversion.zoneless == ZonelessTimes::kExactLocal && !instants_ &&
          zone_.ToLocal(instant) != moment.micros) {
        return Fail(ErrorCode::kBadInput,
                    target_.CannotWrite(Quote(Spell(moment))) + ": the clocks of " + zone_.name() +
                        " skipped that time",
                    "pass --timezone UTC to keep times without a zone as they are");
      }
      to.AppendStored(instant);
      return {};
    }
    if (kind == TypeKind::kTimestampNtz) return AppendWallClock(moment, to);
    const std::int64_t local = Local(moment);
    if (local % kMicrosPerDay != 0) return target_.Refuse(ValueFault::kNotMidnight, Spell(moment));
    if (!IsWithinYears(local / kMicrosPerDay)) return OutsideYears();
    to.AppendStored(static_cast<std::int32_t>(local / kMicrosPerDay));
    return {};
  }

 private:
  struct Moment {
    std::int64_t micros = 0;
    std::int64_t nanos = 0;  // Beyond `micros`.
  };

  Failure OutsideYears() const {
    return Fail(ErrorCode::kBadInput,
                target_.CannotWrite("a time") + ": it is outside the years 0001 to 9999");
  }

  Result<void> AppendWallClock(const Moment& moment, ColumnBuilder& to) const {
    // Readers differ on the zone in which to show it.
    if (instants_ && target_.conversion.is_scan) {
      return Fail(ErrorCode::kBadInput,
                  "column " + Quote(target_.name) +
                      " is timestamp_ntz in the table, but holds instants in the file");
    }
    const std::int64_t local = Local(moment);
    if (!IsWithinYears(FloorDivide(local, kMicrosPerDay))) return OutsideYears();
    to.AppendStored(local);
    return {};
  }

  Moment ToMoment(std::int64_t ticks) const {
    if (ticks_per_second_ != kNanosPerSecond) {
      return {.micros = ticks * (kMicrosPerSecond / ticks_per_second_)};
    }
    return {.micros = FloorDivide(ticks, 1000), .nanos = ((ticks % 1000) + 1000) % 1000};
  }

  std::int64_t Local(const Moment& moment) const {
    return instants_ ? zone_.ToLocal(moment.micros) : moment.micros;
  }

  // As Spark casts it, but with the offset where the wall clock alone would mean another instant.
  std::string Spell(const Moment& moment) const {
    const std::int64_t local = Local(moment);
    if (id_ != Id::TIMESTAMP && local % kMicrosPerDay == 0) {
      return FormatDate(local / kMicrosPerDay);
    }
    std::string text = FormatLocalTime(local);
    if (moment.nanos != 0) {
      text = fmt::format("{}.{:06}{:03}", text.substr(0, text.find('.')),
                         CivilTime::FromLocal(local).micros, moment.nanos);
    }
    if (instants_ && zone_.ToInstant(local) != moment.micros) {
      const int offset = zone_.OffsetSecondsAt(moment.micros);
      const int seconds = std::abs(offset);
      text +=
          fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', seconds / 3600, seconds / 60 % 60);
      if (seconds % 60 != 0) text += fmt::format(":{:02}", seconds % 60);
    }
    return text;
  }

  Target target_;
  const TimeZone& zone_;
  Id::type id_;
  std::int64_t ticks_per_second_ = 1;
  bool instants_ = false;  // Otherwise wall clocks.
};

}  // namespace

Copier MakeTimeCopier(const arrow::DataType& stored, const Target& target) {
  return SkippingNulls(TimeCopier(stored, target));
}

}  // namespace skep
