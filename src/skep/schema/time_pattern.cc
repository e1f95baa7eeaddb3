#include "skep/schema/time_pattern.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

using Item = TimePattern::Item;

constexpr std::array<std::string_view, 12> kMonths = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
// 1970-01-01 was a Thursday.
constexpr std::array<std::string_view, 7> kWeekdays = {"Thursday", "Friday",  "Saturday", "Sunday",
                                                       "Monday",   "Tuesday", "Wednesday"};
constexpr std::array<std::string_view, 2> kDayHalves = {"AM", "PM"};

Failure BadPattern(std::string_view pattern, std::string_view why, std::string hint) {
  return Fail(ErrorCode::kUsage, fmt::format("in the time pattern {}, {}", Quote(pattern), why),
              std::move(hint));
}

bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

Result<void> CheckField(std::string_view pattern, const Item& item) {
  const auto is = [&](std::string_view letters, std::size_t fewest, std::size_t most) {
    return letters.contains(item.letter) && item.width >= fewest && item.width <= most;
  };
  if (is("yME", 1, 4) || is("dHhms", 1, 2) || is("a", 1, 1) || is("S", 1, 9) || is("XZ", 1, 3)) {
    return {};
  }
  if (item.letter == 'Y') {
    return BadPattern(pattern, "Y is the year of the week, which differs around New Year",
                      "use yyyy");
  }
  if (item.letter == 'D') return BadPattern(pattern, "D is the day of the year", "use dd");
  return BadPattern(pattern, fmt::format("{} is not known", std::string(item.width, item.letter)),
                    "use yyyy MM MMM dd EEE HH hh a mm ss SSS XXX Z, and put other letters in "
                    "single quotes, as in yyyy-MM-dd'T'HH");
}

int WeekdayOf(std::int64_t local) {
  return static_cast<int>(((FloorDivide(local, kMicrosPerDay) % 7) + 7) % 7);
}

std::string_view NameFor(const Item& item, std::string_view name) {
  return item.width == 4 ? name : name.substr(0, 3);
}

bool TakeName(std::string_view& text, const Item& item, std::span<const std::string_view> names,
              int& index) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string_view name = NameFor(item, names[i]);
    if (EqualsIgnoreCase(text.substr(0, name.size()), name)) {
      text.remove_prefix(name.size());
      index = static_cast<int>(i);
      return true;
    }
  }
  return false;
}

// The fields that mean something only together with others.
struct LooseFields {
  int clock_hour = -1;
  int day_half = -1;
  int weekday = -1;
};

bool TakeItem(std::string_view& text, const Item& item, TimeReading& reading, LooseFields& loose) {
  CivilTime& civil = reading.civil;
  switch (item.letter) {
    case 'y':
      if (item.width != 2) return TakeDigits(text, 4, 4, civil.year);
      if (!TakeDigits(text, 2, 2, civil.year)) return false;
      civil.year += 2000;
      return true;
    case 'M':
      if (item.width <= 2) return TakeDigits(text, item.width, 2, civil.month);
      if (!TakeName(text, item, kMonths, civil.month)) return false;
      ++civil.month;
      return true;
    case 'd':
      return TakeDigits(text, item.width, 2, civil.day);
    case 'H':
      return TakeDigits(text, item.width, 2, civil.hour);
    case 'h':
      return TakeDigits(text, item.width, 2, loose.clock_hour);
    case 'm':
      return TakeDigits(text, item.width, 2, civil.minute);
    case 's':
      return TakeDigits(text, item.width, 2, civil.second);
    case 'S':
      return TakeFraction(text, item.width, reading);
    case 'a':
      return TakeName(text, item, kDayHalves, loose.day_half);
    case 'E':
      return TakeName(text, item, kWeekdays, loose.weekday);
    case 'X':
    case 'Z':
      reading.offset_seconds = TakeOffset(text);
      return reading.offset_seconds.has_value();
    default:
      if (!text.starts_with(item.literal)) return false;
      text.remove_prefix(item.literal.size());
      return true;
  }
}

std::string FormatOffset(const Item& item, int offset_seconds) {
  const bool iso = item.letter == 'X';
  if (iso && offset_seconds == 0) return "Z";
  const int minutes = std::abs(offset_seconds) / 60;
  std::string hours = fmt::format("{}{:02}", offset_seconds < 0 ? '-' : '+', minutes / 60);
  if (iso && item.width == 1 && minutes % 60 == 0) return hours;
  return fmt::format("{}{}{:02}", hours, iso && item.width == 3 ? ":" : "", minutes % 60);
}

std::string FormatItem(const Item& item, std::int64_t local, int offset_seconds) {
  const CivilTime civil = CivilTime::FromLocal(local);
  const auto padded = [&](int number) { return fmt::format("{:0{}}", number, item.width); };
  switch (item.letter) {
    case 'y':
      return padded(item.width == 2 ? civil.year % 100 : civil.year);
    case 'M':
      if (item.width <= 2) return padded(civil.month);
      return std::string(NameFor(item, kMonths[civil.month - 1]));
    case 'd':
      return padded(civil.day);
    case 'H':
      return padded(civil.hour);
    case 'h':
      return padded(((civil.hour + 11) % 12) + 1);
    case 'm':
      return padded(civil.minute);
    case 's':
      return padded(civil.second);
    case 'S':
      return fmt::format("{:06}000", civil.micros).substr(0, item.width);
    case 'a':
      return std::string(kDayHalves[civil.hour / 12]);
    case 'E':
      return std::string(NameFor(item, kWeekdays[WeekdayOf(local)]));
    case 'X':
    case 'Z':
      return FormatOffset(item, offset_seconds);
    default:
      return item.literal;
  }
}

}  // namespace

Result<TimePattern> TimePattern::Compile(std::string_view pattern) {
  TimePattern compiled;
  bool quoted = false;
  for (std::string_view rest = pattern; !rest.empty();) {
    const char first = rest.front();
    std::size_t width = 1;
    if (rest.starts_with("''")) {
      compiled.items_.push_back({.literal = "'"});
      width = 2;
    } else if (first == '\'') {
      quoted = !quoted;
    } else if (!quoted && first == '%') {
      return BadPattern(pattern, "% belongs to strftime",
                        "write it as in Java: yyyy-MM-dd HH:mm:ss");
    } else if (!quoted && (first == '[' || first == ']')) {
      return BadPattern(pattern, "optional parts are not supported", "quote a bracket: '['");
    } else if (quoted || !IsLetter(first)) {
      compiled.items_.push_back({.literal = std::string(1, first)});
    } else {
      width = std::min(rest.find_first_not_of(first), rest.size());
      compiled.items_.push_back({.letter = first, .width = width});
      SKEP_TRY(CheckField(pattern, compiled.items_.back()));
    }
    rest.remove_prefix(width);
  }
  if (quoted) return BadPattern(pattern, "a quote is not closed", "write '' for a single quote");
  SKEP_TRY(compiled.RefuseSlips(pattern));
  return compiled;
}

Result<void> TimePattern::RefuseSlips(std::string_view pattern) const {
  std::string order;
  for (const Item& item : items_) {
    if (item.letter != 0) order += item.letter == 'h' ? 'H' : item.letter;
  }
  if (order.empty()) return BadPattern(pattern, "there is no field", "try yyyy-MM-dd");
  if (order.contains("ym") || order.contains("dmy") || order.starts_with("md") ||
      order.starts_with("my") || order == "dm") {
    return BadPattern(pattern, "mm is the minute", "use MM for the month");
  }
  if (order.contains("HM") && !Has("m")) {
    return BadPattern(pattern, "MM is the month", "use mm for the minute");
  }
  if (order.contains("mS")) {
    return BadPattern(pattern, "S is a fraction of a second", "use ss for the second");
  }
  if (Has("h") && !Has("a")) {
    return BadPattern(pattern, "hh runs from 1 to 12", "use HH, or add a for AM and PM");
  }
  return {};
}

bool TimePattern::Read(std::string_view text, TimeReading& reading) const {
  LooseFields loose;
  for (const Item& item : items_) {
    if (!TakeItem(text, item, reading, loose)) return false;
  }
  CivilTime& civil = reading.civil;
  if (loose.clock_hour >= 0) civil.hour = (loose.clock_hour % 12) + (12 * loose.day_half);
  reading.contradictory =
      loose.clock_hour == 0 || loose.clock_hour > 12 ||
      (loose.day_half >= 0 && loose.day_half != civil.hour / 12) ||
      (loose.weekday >= 0 && civil.IsValid() && loose.weekday != WeekdayOf(civil.ToLocal()));
  return text.empty();
}

std::string TimePattern::Format(std::int64_t local, int offset_seconds) const {
  std::string text;
  for (const Item& item : items_) text += FormatItem(item, local, offset_seconds);
  return text;
}

std::int64_t TimePattern::StepMicros() const {
  if (Has("S")) return 1;
  if (Has("s")) return kMicrosPerSecond;
  if (Has("m")) return 60 * kMicrosPerSecond;
  return Has("Hha") ? 3600 * kMicrosPerSecond : kMicrosPerDay;
}

bool TimePattern::Has(std::string_view letters) const {
  return std::ranges::any_of(items_,
                             [&](const Item& item) { return letters.contains(item.letter); });
}

}  // namespace skep
