#include "skep/schema/sort_key.h"

#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <vector>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

using Key = std::optional<std::string>;

bool AllDigits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

// The text before and after the first of `separators`.
std::pair<std::string_view, std::string_view> Cut(std::string_view text,
                                                  std::string_view separators) {
  const auto at = text.find_first_of(separators);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

Key ExactKey(std::string_view text) {
  constexpr std::size_t kWidth = 38;
  const bool minus = text.starts_with('-');
  if (minus || text.starts_with('+')) text.remove_prefix(1);
  const auto [whole, fraction] = Cut(text, ".");
  std::string digits = fmt::format("{:0>{}}{:0<{}}", whole, kWidth, fraction, kWidth);
  if ((whole.empty() && fraction.empty()) || digits.size() != 2 * kWidth || !AllDigits(digits)) {
    return std::nullopt;
  }
  if (!minus || digits.find_first_not_of('0') == std::string::npos) return digits;
  for (char& digit : digits) digit = static_cast<char>('9' - digit + '0');
  return "-" + digits;
}

Key FloatKey(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  if (std::isnan(value)) return "nan";  // Above every number, as in Hive.
  constexpr std::uint64_t kSign = 1ULL << 63U;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return fmt::format("{:016x}", value < 0 ? ~bits : bits | kSign);
}

// The numbers between separators; none if any piece is not a number of up to `width` digits.
std::vector<int> Numbers(std::string_view text, char separator, std::size_t width) {
  std::vector<int> numbers;
  for (const std::string_view piece : Split(text, separator)) {
    const auto number = ParseInteger(piece);
    if (!number || piece.size() > width || !AllDigits(piece)) return {};
    numbers.push_back(static_cast<int>(*number));
  }
  return numbers;
}

Key DateKey(std::string_view text) {
  const std::vector<int> parts = Numbers(text, '-', 4);
  if (parts.size() != 3 || parts[1] > 12 || parts[2] > 31) return std::nullopt;
  if (!(std::chrono::year(parts[0]) / parts[1] / parts[2]).ok()) return std::nullopt;
  return fmt::format("{:04}{:02}{:02}", parts[0], parts[1], parts[2]);
}

Key TimestampKey(std::string_view text) {
  const auto [day, time] = Cut(text, " T");
  const auto [clock, fraction] = Cut(time, ".");
  const Key date = DateKey(day);
  std::vector<int> parts = Numbers(time.empty() ? "0" : clock, ':', 2);
  if (!date || parts.empty() || parts.size() > 3 || !AllDigits(fraction)) return std::nullopt;
  parts.resize(3);
  if (parts[0] > 23 || parts[1] > 59 || parts[2] > 59) return std::nullopt;
  return fmt::format("{}{:02}{:02}{:02}{:0<9}", *date, parts[0], parts[1], parts[2], fraction);
}

}  // namespace

std::optional<std::string> SortKey(TypeKind kind, std::string_view text) {
  switch (kind) {
    case TypeKind::kBoolean: {
      std::string word = ToLower(text);
      return word == "true" || word == "false" ? Key(std::move(word)) : std::nullopt;
    }
    case TypeKind::kTinyInt:
    case TypeKind::kSmallInt:
    case TypeKind::kInt:
    case TypeKind::kBigInt:
    case TypeKind::kDecimal:
      return ExactKey(text);
    case TypeKind::kFloat:
    case TypeKind::kDouble:
      return FloatKey(text);
    case TypeKind::kDate:
      return DateKey(text);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
      return TimestampKey(text);
    case TypeKind::kChar:
      return std::string(text.substr(0, text.find_last_not_of(' ') + 1));
    default:
      return std::string(text);
  }
}

}  // namespace skep
