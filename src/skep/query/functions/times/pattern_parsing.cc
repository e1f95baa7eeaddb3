#include <algorithm>
#include <cstdlib>
#include <span>

#include <unicode/uchar.h>

#include "skep/base/text.h"
#include "skep/query/functions/text/characters.h"
#include "skep/query/functions/times/digits.h"
#include "skep/query/functions/times/java_pattern.h"
#include "skep/query/functions/times/offset_form.h"
#include "skep/schema/time_text.h"

namespace skep::query {
namespace {

class ParsedField {
 public:
  // False if it has another value already.
  bool Set(std::int64_t value) {
    if (Contradicts(value)) return false;
    value_ = value;
    return true;
  }
  bool is_set() const { return value_ != kUnset; }
  bool Contradicts(std::int64_t value) const { return is_set() && value_ != value; }
  bool IsOutside(std::int64_t low, std::int64_t high) const {
    return is_set() && (value_ < low || value_ > high);
  }
  std::int64_t Or(std::int64_t otherwise) const { return is_set() ? value_ : otherwise; }

 private:
  static constexpr std::int64_t kUnset = INT64_MIN;
  std::int64_t value_ = kUnset;
};

// What a text has said so far, and the rest of it.
struct PatternScan {
  ParsedField& FieldOf(char letter) {
    switch (letter) {
      case 'y':
        return year;
      case 'd':
        return day;
      case 'D':
        return day_of_year;
      case 'H':
        return hour;
      case 'k':
        return hour_from_one;
      case 'K':
        return half_hour;
      case 'h':
        return half_hour_from_one;
      case 'm':
        return minute;
      case 's':
        return second;
      default:
        return month;
    }
  }

  std::string_view text;
  ParsedField year, month, day, day_of_year;
  ParsedField hour, hour_from_one, half, half_hour, half_hour_from_one;
  ParsedField minute, second, micros, offset;
};

// Java compares UTF-16 units, so letters beyond those have no case.
bool IsSameInAnyCase(char32_t a, char32_t b) {
  constexpr char32_t kLastUnit = 0xFFFF;
  const auto left = static_cast<UChar32>(a);
  const auto right = static_cast<UChar32>(b);
  return a == b || (a <= kLastUnit &&
                    (u_toupper(left) == u_toupper(right) || u_tolower(left) == u_tolower(right)));
}

bool TakeInAnyCase(std::string_view& text, std::string_view word) {
  if (word.size() == 1 && TakeChar(text, word[0])) return true;
  std::string_view rest = text;
  while (!word.empty()) {
    if (rest.empty() || !IsSameInAnyCase(TakeCharacter(rest), TakeCharacter(word))) return false;
  }
  text = rest;
  return true;
}

bool ScanNumber(const JavaPattern::Item& item, PatternScan& scan) {
  std::string_view& text = scan.text;
  // A year with more digits than yyyy has a plus sign, and no other.
  const bool marks_excess = item.letter == 'y' && item.count >= 4;
  const bool has_plus = marks_excess && TakeChar(text, '+');
  const bool has_minus = !has_plus && item.most > 3 && TakeChar(text, '-');
  std::size_t run = 0;
  const std::size_t longest = std::min(text.size(), item.most + item.reserved);
  while (run < longest && text[run] >= '0' && text[run] <= '9') ++run;
  if (run < item.fewest) return false;
  const std::size_t length = std::max(item.fewest + item.reserved, run) - item.reserved;
  constexpr std::int64_t kBeyondAnyField = 1'000'000'000'000;
  std::int64_t value = 0;
  for (const char c : text.substr(0, length))
    value = std::min((value * 10) + (c - '0'), kBeyondAnyField);
  if (has_minus ? value == 0 : marks_excess && has_plus != (length > item.fewest)) return false;
  text.remove_prefix(length);
  if (item.letter == 'y' && item.count == 2) value += 2000;
  return scan.FieldOf(item.letter).Set(has_minus ? -value : value);
}

bool ScanOffset(const OffsetForm& form, PatternScan& scan) {
  std::string_view& text = scan.text;
  if (TakeInAnyCase(text, form.zero)) return scan.offset.Set(0);
  const bool is_negative = TakeChar(text, '-');
  if (!is_negative && !TakeChar(text, '+')) return false;
  const auto take = [&](bool after_colon, int& part) {
    std::string_view rest = text;
    int value = 0;
    if ((after_colon && !TakeChar(rest, ':')) || !TakeDigits(rest, 2, 2, value) || value > 59)
      return false;
    text = rest;
    part = value;
    return true;
  };
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  if (!take(false, hours) || (!take(form.has_colons, minutes) && form.needs_minutes)) return false;
  if (form.allows_seconds) take(form.has_colons, seconds);
  const int size = (hours * 3600) + (minutes * 60) + seconds;
  return scan.offset.Set(is_negative ? -size : size);
}

bool ScanItem(const JavaPattern::Item& item, PatternScan& scan) {
  switch (item.letter) {
    case 0:
      return TakeInAnyCase(scan.text, item.literal);
    case 'S': {
      const std::size_t before = scan.text.size();
      return scan.micros.Set(TakeMicros(scan.text, item.most)) && scan.text.size() < before;
    }
    case 'a':
      if (TakeInAnyCase(scan.text, "AM")) return scan.half.Set(0);
      return TakeInAnyCase(scan.text, "PM") && scan.half.Set(1);
    case 'X':
    case 'x':
    case 'Z':
      return ScanOffset(OffsetForm::Of(item.letter, item.count), scan);
    default:
      if (item.most != 0) return ScanNumber(item, scan);
      for (int month = 1; const std::string_view name : kMonthNames) {
        if (TakeInAnyCase(scan.text, item.count == 4 ? name : name.substr(0, 3)))
          return scan.month.Set(month);
        ++month;
      }
      return false;
  }
}

// Removes the items up to the end of their section, whether they match or not.
bool ScanSection(std::span<const JavaPattern::Item>& items, PatternScan& scan) {
  bool matches = true;
  while (!items.empty()) {
    const JavaPattern::Item& item = items.front();
    items = items.subspan(1);
    if (item.letter == ']') break;
    if (item.letter == '[') {
      if (PatternScan trial = scan; ScanSection(items, trial)) scan = trial;
    } else {
      matches = matches && ScanItem(item, scan);
    }
  }
  return matches;
}

std::optional<std::int64_t> ResolveDays(const PatternScan& scan) {
  const std::int64_t year = scan.year.Or(1970);
  const auto named = CalendarDate::Find(year, scan.month.Or(1), scan.day.Or(1));
  if (!named || !scan.day_of_year.is_set()) return named.transform(&CalendarDate::Days);
  const std::int64_t days = CalendarDate{.year = year}.Days() + scan.day_of_year.Or(1) - 1;
  const CalendarDate date = CalendarDate::Of(days);
  if (date.year != year || scan.month.Contradicts(date.month) || scan.day.Contradicts(date.day))
    return std::nullopt;
  return days;
}

// Brings the four ways to count hours down to two. False if they disagree.
bool MergeHours(PatternScan& scan) {
  if (scan.hour_from_one.IsOutside(1, 24) || scan.half_hour_from_one.IsOutside(1, 12)) return false;
  if (scan.hour_from_one.is_set() && !scan.hour.Set(scan.hour_from_one.Or(0) % 24)) return false;
  if (scan.half_hour_from_one.is_set() && !scan.half_hour.Set(scan.half_hour_from_one.Or(0) % 12))
    return false;
  if (!scan.half.is_set() || !scan.half_hour.is_set()) return true;
  return !scan.half_hour.IsOutside(0, 11) &&
         scan.hour.Set((scan.half.Or(0) * 12) + scan.half_hour.Or(0));
}

std::optional<std::int64_t> ResolveTimeOfDay(PatternScan& scan) {
  if (!MergeHours(scan) || scan.hour.IsOutside(0, 23) || scan.minute.IsOutside(0, 59) ||
      scan.second.IsOutside(0, 59))
    return std::nullopt;
  const std::int64_t hour = scan.hour.Or(scan.half_hour.Or(scan.half.Or(0) * 12));
  // Java compares the hours only if no field is missing between two others.
  const bool has_gap = (scan.second.is_set() && !scan.minute.is_set()) ||
                       (scan.micros.is_set() && !scan.second.is_set());
  if (!scan.hour.is_set() && scan.half_hour.IsOutside(0, 11)) return std::nullopt;
  if (!has_gap && (scan.half.Contradicts(hour / 12) || scan.half_hour.Contradicts(hour % 12)))
    return std::nullopt;
  return (hour * kMicrosPerHour) + (scan.minute.Or(0) * kMicrosPerMinute) +
         (scan.second.Or(0) * kMicrosPerSecond) + scan.micros.Or(0);
}

}  // namespace

std::optional<JavaPattern::Reading> JavaPattern::Parse(std::string_view text) const {
  constexpr int kWidestOffset = 18 * 3600;
  PatternScan scan{.text = text};
  std::span<const Item> items = items_;
  if (!ScanSection(items, scan) || !scan.text.empty()) return std::nullopt;
  const auto days = ResolveDays(scan);
  const auto micros = ResolveTimeOfDay(scan);
  if (!days || !micros || scan.offset.IsOutside(-kWidestOffset, kWidestOffset)) return std::nullopt;
  Reading reading{.wall = {.days = *days, .micros = *micros}};
  if (scan.offset.is_set()) reading.offset_seconds = static_cast<int>(scan.offset.Or(0));
  return reading;
}

}  // namespace skep::query
