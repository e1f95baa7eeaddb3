#include <algorithm>
#include <array>
#include <utility>

#include "skep/base/text.h"
#include "skep/query/functions/casts/conversion.h"
#include "skep/query/functions/casts/number_text.h"

namespace skep::query {
namespace {

struct IntervalField {
  std::int64_t length;
  char before;              // What parts it from the field before.
  std::size_t most_digits;  // As the first field.
};

// By TimeUnit.
constexpr auto kIntervalFields = std::to_array<IntervalField>({
    {12, 0, 18},
    {1, '-', 18},
    {kMicrosPerDay, 0, 9},
    {3600 * kMicrosPerSecond, ' ', 10},
    {60 * kMicrosPerSecond, ':', 12},
    {kMicrosPerSecond, ':', 13},
});

bool DropCharacter(std::string_view& text, char wanted) {
  const bool is_there = text.starts_with(wanted);
  if (is_there) text.remove_prefix(1);
  return is_there;
}

int DropIntervalSign(std::string_view& text) {
  return !DropCharacter(text, '+') && DropCharacter(text, '-') ? -1 : 1;
}

std::optional<std::int64_t> DropFieldNumber(std::string_view& text, std::size_t most_digits) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.size() <= most_digits ? ParseInteger(digits) : std::nullopt;
}

std::optional<Int128> ReadIntervalFields(std::string_view text, const SqlType& type) {
  const int sign = DropIntervalSign(text);
  const std::size_t first = std::to_underlying(type.first);
  Int128 total = 0;
  for (std::size_t i = first; i <= std::to_underlying(type.last); ++i) {
    const IntervalField& field = kIntervalFields.at(i);
    if (i > first && !DropCharacter(text, field.before)) return std::nullopt;
    const bool is_short = i > first && type.kind == Kind::kDayTime;
    const auto number = DropFieldNumber(text, is_short ? 2 : field.most_digits);
    if (!number || (i > first && *number >= kIntervalFields.at(i - 1).length / field.length))
      return std::nullopt;
    total += Int128{*number} * field.length;
  }
  if (type.last == TimeUnit::kSecond && DropCharacter(text, '.')) {
    const auto digits = static_cast<int>(text.size());
    const auto fraction = DropFieldNumber(text, 9);
    if (!fraction || !text.empty()) return std::nullopt;
    total += *fraction * PowerOfTen(9 - digits) / 1000;
  }
  return text.empty() ? std::optional(sign * total) : std::nullopt;
}

std::optional<Int128> ReadIntervalLiteral(std::string_view text, const SqlType& type) {
  std::string words;
  for (const char c : ToLower(text)) {
    const bool is_blank = c == ' ' || (c >= '\t' && c <= '\r');
    if (!is_blank || !words.ends_with(' ')) words += is_blank ? ' ' : c;
  }
  constexpr std::string_view kStart = "interval ";
  const std::string end = "' " + ToString(type).substr(kStart.size());
  std::string_view rest = words;
  if (!rest.starts_with(kStart) || !rest.ends_with(end)) return std::nullopt;
  rest.remove_prefix(kStart.size());
  const int sign = DropIntervalSign(rest);
  if (!DropCharacter(rest, '\'')) return std::nullopt;
  const auto value = ReadIntervalFields(Split(text, '\'')[1], type);
  if (!value || std::ranges::count(text, '\'') != 2) return std::nullopt;
  return sign * *value;
}

}  // namespace

std::int64_t LengthOfUnit(TimeUnit unit) {
  return kIntervalFields.at(std::to_underlying(unit)).length;
}

std::optional<std::int64_t> ParseIntervalOfType(std::string_view text, const SqlType& type) {
  text = TrimForCast(text);
  const auto value = (text.contains('\'') ? ReadIntervalLiteral : ReadIntervalFields)(text, type);
  const Int128 most = type.kind == Kind::kYearMonth ? INT32_MAX : INT64_MAX;
  if (!value || *value > most || *value < -most - 1) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

}  // namespace skep::query
