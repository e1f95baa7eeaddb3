#include <array>
#include <cstdlib>

#include "skep/query/functions/times/digits.h"
#include "skep/query/functions/times/java_pattern.h"
#include "skep/query/functions/times/offset_form.h"

namespace skep::query {
namespace {

void PrintYear(std::int64_t year, std::size_t count, TimeWriter& out) {
  if (count == 2) return out.AddDigits(std::abs(year) % 100, 2);
  if (year < 0) out.Add('-');
  if (year > 0 && count >= 4 && TimeWriter::CountDigits(year) > count) out.Add('+');
  out.AddDigits(std::abs(year), count);
}

void PrintFraction(std::int64_t micros, std::size_t count, TimeWriter& out) {
  std::int64_t digits = micros * 1000;
  for (std::size_t width = 9; width > count; --width) digits /= 10;
  out.AddDigits(digits, count);
}

void PrintOffset(int offset_seconds, const OffsetForm& form, TimeWriter& out) {
  const int size = std::abs(offset_seconds);
  const int minutes = size / 60 % 60;
  const int seconds = form.allows_seconds ? size % 60 : 0;
  if (size < 60 && seconds == 0) {
    out.Add(form.zero);
    return;
  }
  out.Add(offset_seconds < 0 ? '-' : '+');
  out.AddDigits(size / 3600, 2);
  const auto add = [&](int part) {
    if (form.has_colons) out.Add(':');
    out.AddDigits(part, 2);
  };
  if (form.needs_minutes || minutes != 0) add(minutes);
  if (seconds != 0) add(seconds);
}

std::int64_t NumberToPrint(char letter, const CalendarDate& date, WallTime wall) {
  switch (letter) {
    case 'M':
    case 'L':
      return date.month;
    case 'd':
      return date.day;
    case 'D':
      return date.DayOfYear();
    case 'H':
      return wall.hour();
    case 'k':
      return ((wall.hour() + 23) % 24) + 1;
    case 'K':
      return wall.hour() % 12;
    case 'h':
      return ((wall.hour() + 11) % 12) + 1;
    case 'm':
      return wall.minute();
    case 's':
      return wall.second();
    default:
      return (date.month + 2) / 3;
  }
}

std::string_view NameToPrint(char letter, bool is_full, const CalendarDate& date, WallTime wall) {
  static constexpr auto kQuarters = std::to_array<std::string_view>(
      {"Q1", "Q2", "Q3", "Q4", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter"});
  const std::size_t length = is_full ? std::string_view::npos : 3;
  switch (letter) {
    case 'M':
    case 'L':
      return kMonthNames[date.month - 1].substr(0, length);
    case 'E':
      return kWeekdayNames[WeekdayOf(wall.days)].substr(0, length);
    case 'a':
      return wall.hour() < 12 ? "AM" : "PM";
    case 'G':
      if (is_full) return date.year > 0 ? "Anno Domini" : "Before Christ";
      return date.year > 0 ? "AD" : "BC";
    default:
      return kQuarters[((date.month - 1) / 3) + (is_full ? 4 : 0)];
  }
}

}  // namespace

void JavaPattern::Print(WallTime wall, int offset_seconds, std::string& text) const {
  const CalendarDate date = CalendarDate::Of(wall.days);
  TimeWriter out(text);
  for (const Item& item : items_) {
    switch (item.letter) {
      case 0:
        out.Add(item.literal);
        break;
      case '[':
      case ']':
        break;
      case 'y':
        PrintYear(has_era_ && date.year < 1 ? 1 - date.year : date.year, item.count, out);
        break;
      case 'S':
        PrintFraction(wall.micros % kMicrosPerSecond, item.count, out);
        break;
      case 'X':
      case 'x':
      case 'Z':
        PrintOffset(offset_seconds, OffsetForm::Of(item.letter, item.count), out);
        break;
      default:
        if (item.most != 0) {
          out.AddDigits(NumberToPrint(item.letter, date, wall), item.count);
        } else {
          out.Add(NameToPrint(item.letter, item.count == 4, date, wall));
        }
    }
  }
}

void JavaPattern::Print(std::int64_t instant, const TimeZone& zone, std::string& text) const {
  const int offset = zone.OffsetSecondsAt(instant);
  Print(WallTime::AtOffset(instant, offset), offset, text);
}

}  // namespace skep::query
