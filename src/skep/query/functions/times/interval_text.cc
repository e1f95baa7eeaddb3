#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/times/calendar.h"
#include "skep/query/functions/times/digits.h"
#include "skep/query/functions/times/time_calls.h"
#include "skep/query/functions/times/time_text.h"
#include "skep/schema/time_text.h"

namespace skep::query {
namespace {

struct IntervalUnit {
  std::string_view name;
  TimeUnit field;
  std::int64_t size;  // In months or microseconds.
  char separator;     // From the field before it.
};

// The first are by TimeUnit.
constexpr auto kIntervalUnits = std::to_array<IntervalUnit>({
    {"YEAR", TimeUnit::kYear, 12},
    {"MONTH", TimeUnit::kMonth, 1, '-'},
    {"DAY", TimeUnit::kDay, kMicrosPerDay},
    {"HOUR", TimeUnit::kHour, kMicrosPerHour, ' '},
    {"MINUTE", TimeUnit::kMinute, kMicrosPerMinute, ':'},
    {"SECOND", TimeUnit::kSecond, kMicrosPerSecond, ':'},
    {"WEEK", TimeUnit::kDay, 7 * kMicrosPerDay},
    {"MILLISECOND", TimeUnit::kSecond, 1000},
    {"MICROSECOND", TimeUnit::kSecond, 1},
});

constexpr std::size_t kFractionDigitsOfInterval = 9;

std::span<const IntervalUnit> FieldsOfInterval(const SqlType& type) {
  return std::span(kIntervalUnits)
      .first(std::to_underlying(type.last) + 1)
      .subspan(std::to_underlying(type.first));
}

const IntervalUnit* FindIntervalUnit(std::string_view word) {
  if (word.ends_with('s') || word.ends_with('S')) word.remove_suffix(1);
  for (const IntervalUnit& unit : kIntervalUnits) {
    if (EqualsIgnoreCase(word, unit.name)) return &unit;
  }
  return nullptr;
}

int TakeIntervalSign(std::string_view& text) {
  if (TakeChar(text, '-')) return -1;
  TakeChar(text, '+');
  return 1;
}

// A number of that unit. Only seconds have a fraction.
std::optional<Int128> TakeIntervalAmount(std::string_view& text, const IntervalUnit& unit) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const bool has_point = unit.name == "SECOND" && text.substr(digits.size()).starts_with('.');
  const auto whole = digits.empty() && has_point && text.size() > 1 ? 0 : ParseInteger(digits);
  if (!whole) return std::nullopt;
  text.remove_prefix(digits.size() + (has_point ? 1 : 0));
  return (Int128{*whole} * unit.size) +
         (has_point ? TakeMicros(text, kFractionDigitsOfInterval) : 0);
}

std::optional<Expr> IntervalConstant(Int128 amount, const SqlType& type) {
  const auto value = AsInt64(amount);
  if (!value || (type.kind == Kind::kYearMonth && !std::in_range<std::int32_t>(*value)))
    return std::nullopt;
  return Expr::Integer(*value, type);
}

bool IsOneKindOfInterval(TimeUnit first, TimeUnit last) {
  return (first <= TimeUnit::kMonth) == (last <= TimeUnit::kMonth);
}

// '1 02:03' DAY TO MINUTE
std::optional<Expr> IntervalOfFields(std::string_view text, std::string_view from,
                                     std::string_view to) {
  const IntervalUnit* const first = FindIntervalUnit(from);
  const IntervalUnit* const last = FindIntervalUnit(to);
  if (first == nullptr || last == nullptr || first >= last || last > &kIntervalUnits[5] ||
      !IsOneKindOfInterval(first->field, last->field) || !EqualsIgnoreCase(to, last->name) ||
      text.ends_with('.'))
    return std::nullopt;
  const SqlType type = SqlType::Interval(first->field, last->field);
  text = Trim(text);
  const int sign = TakeIntervalSign(text);
  Int128 sum = 0;
  const IntervalUnit* larger = nullptr;
  for (const IntervalUnit& unit : FieldsOfInterval(type)) {
    if (larger != nullptr && !TakeChar(text, unit.separator)) return std::nullopt;
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    if (digits == 0 || (digits > 2 && larger != nullptr && type.kind == Kind::kDayTime))
      return std::nullopt;
    const auto amount = TakeIntervalAmount(text, unit);
    if (!amount || (larger != nullptr && *amount >= larger->size)) return std::nullopt;
    sum += *amount;
    larger = &unit;
  }
  return text.empty() ? IntervalConstant(sign * sum, type) : std::nullopt;
}

// 1 DAY 2 HOURS
std::optional<Expr> IntervalOfUnits(std::span<const std::string> words) {
  if (words.empty() || words.size() % 2 != 0) return std::nullopt;
  TimeUnit first = TimeUnit::kSecond;
  TimeUnit last = TimeUnit::kYear;
  Int128 sum = 0;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    const IntervalUnit* const unit = FindIntervalUnit(words[i + 1]);
    if (unit == nullptr) return std::nullopt;
    std::string_view text = Trim(words[i]);
    const int sign = TakeIntervalSign(text);
    text = Trim(text);
    const auto amount = TakeIntervalAmount(text, *unit);
    if (!amount || !text.empty()) return std::nullopt;
    sum += sign * *amount;
    first = std::min(first, unit->field);
    last = std::max(last, unit->field);
  }
  if (!IsOneKindOfInterval(first, last)) return std::nullopt;
  return IntervalConstant(sum, SqlType::Interval(first, last));
}

// Of INTERVAL '1 day 2 hours'.
std::vector<std::string> WordsOfInterval(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c >= '\t' && c <= '\r'; }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : Split(text, ' ')) {
    if (!words.empty() && IsAmong(words.back(), "+|-")) {
      words.back() += word;
    } else if (!word.empty()) {
      words.emplace_back(word);
    }
  }
  if (!words.empty() && IsAmong(words[0], "interval")) words.erase(words.begin());
  return words;
}

void WriteIntervalFields(Int128 rest, const SqlType& type, std::string& text) {
  TimeWriter out(text);
  for (const IntervalUnit& unit : FieldsOfInterval(type)) {
    if (unit.field != type.first) out.Add(unit.separator);
    out.AddDigits(static_cast<std::int64_t>(rest / unit.size), unit.field > TimeUnit::kDay ? 2 : 1);
    rest %= unit.size;
  }
  if (type.last == TimeUnit::kSecond) out.AddFraction(static_cast<std::int64_t>(rest));
}

}  // namespace

Result<Expr> IntervalLiteral(Call& call) {
  std::vector<std::string> words;
  words.reserve(call.size());
  for (const Expr& arg : call.args) words.push_back(arg.literal.value_or(""));
  auto made = words.size() == 4 && IsAmong(words[2], "to")
                  ? IntervalOfFields(words[0], words[1], words[3])
                  : IntervalOfUnits(words.size() == 1 ? WordsOfInterval(words[0]) : words);
  if (made) return *std::move(made);
  return Refuse(fmt::format("{} is not an interval", Quote(Join(words, " "))),
                "write INTERVAL 1 DAY 2 HOURS or INTERVAL '1-6' YEAR TO MONTH; only seconds have a "
                "fraction, and years or months do not mix with smaller units");
}

std::string IntervalText(std::int64_t value, const SqlType& type) {
  std::string amount = value < 0 ? "-" : "";
  WriteIntervalFields(value < 0 ? -Int128{value} : value, type, amount);
  const auto fields = FieldsOfInterval(type);
  if (fields.size() == 1) return fmt::format("INTERVAL '{}' {}", amount, fields[0].name);
  return fmt::format("INTERVAL '{}' {} TO {}", amount, fields.front().name, fields.back().name);
}

}  // namespace skep::query
