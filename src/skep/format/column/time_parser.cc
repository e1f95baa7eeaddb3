#include "skep/format/column/time_parser.h"

#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/column/numbers.h"

namespace skep {
namespace {

constexpr std::int64_t kStartOfYear1 = -719'162 * kMicrosPerDay;
constexpr std::int64_t kEndOfYear9999 = 2'932'897 * kMicrosPerDay;

std::optional<int> EpochScale(std::string_view format) {
  if (format == "epoch_s") return 6;
  if (format == "epoch_ms") return 3;
  if (format == "epoch_us") return 0;
  if (format == "epoch_ns") return -3;
  return std::nullopt;
}

// Null if there is none of that name.
const TimeZone* ZoneNamed(std::string_view name) {
  // More than there are zones and common offsets.
  constexpr std::size_t kMostRemembered = 1024;
  thread_local std::map<std::string, TimeZone, std::less<>> zones;
  if (const auto known = zones.find(name); known != zones.end()) return &known->second;
  Result<TimeZone> zone = TimeZone::Find(name);
  if (!zone) return nullptr;
  if (zones.size() == kMostRemembered) zones.clear();
  return &zones.emplace(name, *std::move(zone)).first->second;
}

// The spellings that can be read in one way only. `reading` must be new.
bool ReadUnmistakable(std::string_view text, TimeReading& reading) {
  static const std::vector<TimePattern> patterns = [] {
    std::vector<TimePattern> all;
    for (const char* time :
         {"", " H:mm", " H:mm:ss", " H:mm:ss.SSS", " h:mm a", " h:mm:ss a", " H:mm:ss Z"}) {
      for (const char* date :
           {"d MMM yyyy", "d MMMM yyyy", "d-MMM-yyyy", "MMM d, yyyy", "MMMM d, yyyy", "MMM d yyyy",
            "MMMM d yyyy", "EEE, d MMM yyyy", "yyyy-M-d", "yyyy/M/d", "yyyy'年'M'月'd'日'"}) {
        all.push_back(*TimePattern::Compile(std::string(date) + time));
      }
    }
    return all;
  }();
  // A file keeps to one spelling.
  thread_local std::size_t latest = 0;
  for (std::size_t tried = 0; tried < patterns.size(); ++tried) {
    if (patterns[latest].Read(text, reading)) return true;
    reading = {};
    latest = (latest + 1) % patterns.size();
  }
  return false;
}

}  // namespace

Result<TimeParser> TimeParser::Make(const ValueOptions& options) {
  TimeParser parser;
  parser.options_ = options;
  SKEP_ASSIGN(parser.zone_, TimeZone::Find(options.timezone));
  const std::string& format = options.time_format;
  parser.epoch_scale_ = EpochScale(format);
  if (format.empty() || parser.epoch_scale_) return parser;
  if (format.starts_with("epoch") || format.starts_with("unix")) {
    return Fail(ErrorCode::kUsage, fmt::format("{} is not a time format", Quote(format)),
                "use epoch_s, epoch_ms, epoch_us or epoch_ns");
  }
  SKEP_ASSIGN(TimePattern pattern, TimePattern::Compile(format));
  if (!pattern.shows_year()) {
    return Fail(ErrorCode::kUsage, fmt::format("the time format {} has no year", Quote(format)),
                "read such values into a STRING column");
  }
  parser.pattern_ = std::move(pattern);
  return parser;
}

ValueFault TimeParser::ParseInstant(std::string_view text, std::int64_t& instant) const {
  if (const ValueFault fault = ReadEpoch(text, instant); fault != ValueFault::kNotNumber) {
    return fault;
  }
  TimeReading reading;
  if (const ValueFault fault = ReadCalendar(text, reading); fault != ValueFault::kNone)
    return fault;
  const std::int64_t local = reading.civil.ToLocal();
  if (reading.offset_seconds) {
    instant = local - (*reading.offset_seconds * kMicrosPerSecond);
    return ValueFault::kNone;
  }
  const TimeZone* zone = reading.zone_name.empty() ? &zone_ : ZoneNamed(reading.zone_name);
  if (zone == nullptr) return ValueFault::kUnknownZone;
  instant = zone->ToInstant(local);
  return ValueFault::kNone;
}

ValueFault TimeParser::ParseDate(std::string_view text, std::int32_t& days) const {
  std::int64_t local = 0;
  std::int64_t instant = 0;
  if (ValueFault fault = ReadEpoch(text, instant); fault == ValueFault::kNone) {
    local = zone_.ToLocal(instant);
  } else {
    TimeReading reading;
    if (fault == ValueFault::kNotNumber) fault = ReadCalendar(text, reading);
    if (fault != ValueFault::kNone) return fault;
    if (!reading.zone_name.empty() && ZoneNamed(reading.zone_name) == nullptr) {
      return ValueFault::kUnknownZone;
    }
    local = reading.civil.ToLocal();
  }
  if (local % kMicrosPerDay != 0) return ValueFault::kNotMidnight;
  days = static_cast<std::int32_t>(local / kMicrosPerDay);
  return ValueFault::kNone;
}

// kNotNumber also where the format is not an epoch.
ValueFault TimeParser::ReadEpoch(std::string_view text, std::int64_t& instant) const {
  if (!epoch_scale_) return ValueFault::kNotNumber;
  Int128 micros = 0;
  const ValueFault fault = ParseScaled(text, 18, *epoch_scale_, micros);
  if (fault == ValueFault::kNotNumber) return fault;
  if (fault == ValueFault::kOutOfRange || micros < kStartOfYear1 || micros >= kEndOfYear9999) {
    return ValueFault::kTimeOutOfRange;
  }
  if (fault == ValueFault::kInexact && !options_.truncate_times) return ValueFault::kBeyondMicros;
  instant = static_cast<std::int64_t>(micros);
  return ValueFault::kNone;
}

// `reading` must be new.
ValueFault TimeParser::ReadCalendar(std::string_view text, TimeReading& reading) const {
  if (!pattern_ || !pattern_->Read(text, reading)) {
    if (pattern_) reading = {};
    if (!ReadYearFirst(text, reading)) {
      reading = {};
      if (!ReadUnmistakable(text, reading)) return ValueFault::kNotTime;
    }
  }
  if (reading.contradictory || !reading.civil.IsValid()) return ValueFault::kNoSuchTime;
  if (reading.beyond_micros && !options_.truncate_times) return ValueFault::kBeyondMicros;
  return ValueFault::kNone;
}

}  // namespace skep
