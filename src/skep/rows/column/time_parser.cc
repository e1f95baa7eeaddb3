#include "skep/rows/column/time_parser.h"

#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <set>
#include "skep/base/text.h"
#include "skep/rows/column/numbers.h"

namespace skep {
namespace {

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
  const TimeParser plain = parser;
  std::set<std::string> columns;
  for (const std::string& text : options.time_format) {
    const auto [column, format] = TimeFormatRule::Parse(text);
    if (!columns.insert(ToLower(column)).second) {
      return Fail(
          ErrorCode::kUsage,
          "--time-format is given twice for " + (column.empty() ? "all columns" : Quote(column)),
          "give each column one format, as in --time-format made=epoch_ms");
    }
    TimeParser& own = column.empty() ? parser : parser.of_columns_.emplace_back(plain);
    own.column_ = column;
    SKEP_TRY(own.SetFormat(format));
  }
  return parser;
}

Result<void> TimeParser::SetFormat(std::string_view format) {
  epoch_ = FindEpochUnit(format);
  takes_any_epoch_ = format.ends_with(kAnyEpoch);
  if (format.empty() || reads_epochs()) return {};
  if (format.starts_with("epoch") || format.starts_with("unix")) {
    return Fail(ErrorCode::kUsage, fmt::format("{} is not a time format", Quote(format)),
                "use epoch_s, epoch_ms, epoch_us, epoch_ns or epoch_day");
  }
  SKEP_ASSIGN(TimePattern pattern, TimePattern::Compile(format));
  if (!pattern.shows_year()) {
    return Fail(ErrorCode::kUsage, fmt::format("the time format {} has no year", Quote(format)),
                "read such values into a STRING column");
  }
  pattern_ = std::move(pattern);
  return {};
}

const TimeParser& TimeParser::For(std::string_view column) const {
  const std::string_view named = TimeFormatOf(options_, column).column;
  for (const TimeParser& own : of_columns_) {
    if (own.column_ == named) return own;
  }
  return *this;
}

bool TimeParser::reads_dates() const {
  return reads_epochs() ? epoch_->counts_days() : pattern_ && !pattern_->Has("Hh");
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
    // The year 0 is how the start of the year 1 is printed further west.
    return IsInstantWithinYears(instant) ? ValueFault::kNone : ValueFault::kNoSuchTime;
  }
  if (reading.civil.year == 0) return ValueFault::kNoSuchTime;
  const TimeZone* zone = reading.zone_name.empty() ? &zone_ : ZoneNamed(reading.zone_name);
  if (zone == nullptr) return ValueFault::kUnknownZone;
  instant = zone->ToInstant(local);
  return ValueFault::kNone;
}

ValueFault TimeParser::ParseWallClock(std::string_view text, std::int64_t& local) const {
  Int128 number = 0;
  const bool is_epoch =
      reads_epochs() && ParseScaled(text, 38, 0, number) != ValueFault::kNotNumber;
  if (is_epoch && epoch_->counts_days()) return ReadDayNumber(text, local);
  TimeReading reading;
  if (const auto fault = is_epoch ? ValueFault::kNone : ReadCalendar(text, reading);
      fault != ValueFault::kNone)
    return fault;
  if (is_epoch || reading.offset_seconds || !reading.zone_name.empty()) {
    if (const ValueFault fault = ParseInstant(text, local); fault != ValueFault::kNone)
      return fault;
    local = zone_.ToLocal(local);
  } else {
    local = reading.civil.ToLocal();
  }
  return IsWithinYears(FloorDivide(local, kMicrosPerDay)) ? ValueFault::kNone
                                                          : ValueFault::kNoSuchTime;
}

ValueFault TimeParser::ParseDate(std::string_view text, std::int32_t& days) const {
  std::int64_t local = 0;
  std::int64_t instant = 0;
  const bool counts_days = reads_epochs() && epoch_->counts_days();
  ValueFault fault = counts_days ? ReadDayNumber(text, local) : ReadEpoch(text, instant);
  if (fault == ValueFault::kNone) {
    if (!counts_days) local = zone_.ToLocal(instant);
    if (!IsWithinYears(FloorDivide(local, kMicrosPerDay))) return ValueFault::kTimeOutOfRange;
  } else {
    TimeReading reading;
    if (fault == ValueFault::kNotNumber) fault = ReadCalendar(text, reading);
    if (fault != ValueFault::kNone) return fault;
    if (!reading.zone_name.empty() && ZoneNamed(reading.zone_name) == nullptr) {
      return ValueFault::kUnknownZone;
    }
    if (reading.civil.year == 0) return ValueFault::kNoSuchTime;
    local = reading.civil.ToLocal();
  }
  if (local % kMicrosPerDay != 0) return ValueFault::kNotMidnight;
  days = static_cast<std::int32_t>(local / kMicrosPerDay);
  return ValueFault::kNone;
}

// kNotNumber also where the format is not an epoch.
ValueFault TimeParser::ReadEpoch(std::string_view text, std::int64_t& instant) const {
  if (!reads_epochs()) return ValueFault::kNotNumber;
  if (epoch_->counts_days()) {
    std::int64_t local = 0;
    const ValueFault fault = ReadDayNumber(text, local);
    if (fault == ValueFault::kNone) instant = zone_.ToInstant(local);
    return fault;
  }
  Int128 micros = 0;
  const ValueFault fault = ParseScaled(text, 18, epoch_->scale, micros);
  if (fault == ValueFault::kNotNumber) return fault;
  instant = static_cast<std::int64_t>(micros);
  if (fault == ValueFault::kOutOfRange || !IsInstantWithinYears(instant)) {
    return ValueFault::kTimeOutOfRange;
  }
  if (IsLikelyOtherUnit(text, instant)) return ValueFault::kOtherEpochUnit;
  if (fault == ValueFault::kInexact && !options_.truncate_times) return ValueFault::kBeyondMicros;
  return ValueFault::kNone;
}

// Too fine a unit puts the times of this era within weeks of 1970, and too coarse a one beyond the
// year 5000. The year 9999 is real, for "never". A midnight proves nothing: some seconds of this
// era are one too, if they are taken for milliseconds.
bool TimeParser::IsLikelyOtherUnit(std::string_view text, std::int64_t instant) const {
  constexpr std::int64_t kWeeks = 48 * kMicrosPerDay;
  constexpr std::int64_t kYear5000 = 1'106'685 * kMicrosPerDay;
  constexpr std::int64_t kYear9999 = 2'932'532 * kMicrosPerDay;
  const bool is_near = instant > -kWeeks && instant < kWeeks;
  if (!is_near && (instant < kYear5000 || instant >= kYear9999)) return false;
  return !takes_any_epoch_ && PlausibleEpochUnit(text) != nullptr;
}

ValueFault TimeParser::ReadDayNumber(std::string_view text, std::int64_t& local) const {
  std::int64_t days = 0;
  const ValueFault fault = ParseWhole(text, days);
  if (fault == ValueFault::kNotNumber || fault == ValueFault::kInexact) return fault;
  if (fault != ValueFault::kNone || !IsWithinYears(days)) return ValueFault::kTimeOutOfRange;
  local = days * kMicrosPerDay;
  return ValueFault::kNone;
}

// `reading` must be new. Its year may be 0.
ValueFault TimeParser::ReadCalendar(std::string_view text, TimeReading& reading) const {
  if (!pattern_ || !pattern_->Read(text, reading)) {
    if (pattern_) reading = {};
    if (!ReadYearFirst(text, reading)) {
      reading = {};
      if (!ReadUnmistakable(text, reading)) return ValueFault::kNotTime;
    }
  }
  if (reading.contradictory || reading.civil.year > 9999 || !reading.civil.Exists()) {
    return ValueFault::kNoSuchTime;
  }
  if (reading.beyond_micros && !options_.truncate_times) return ValueFault::kBeyondMicros;
  return ValueFault::kNone;
}

}  // namespace skep
