#include "skep/base/units.h"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t factor;
};

// clang-format off
constexpr auto kSizeUnits = std::to_array<Unit>({
    {"TiB", 1024 * kGiB}, {"GiB", kGiB}, {"MiB", kMiB}, {"KiB", kKiB}, {"B", 1},
    {"T", 1024 * kGiB}, {"G", kGiB}, {"M", kMiB}, {"K", kKiB}, {"", 1},
    {"TB", 1'000'000'000'000}, {"GB", 1'000'000'000}, {"MB", 1'000'000}, {"KB", 1'000}});
constexpr auto kTimeUnits = std::to_array<Unit>({
    {"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1'000}, {"ms", 1}, {"min", 60'000}});
// clang-format on

std::optional<std::int64_t> ParseQuantity(std::string_view text, std::span<const Unit> units) {
  // Far beyond any use, and small enough that sums of quantities cannot overflow.
  constexpr double kLargest = 1e15;
  text = Trim(text);
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc()) return std::nullopt;
  for (const Unit& unit : units) {
    const double value = number * static_cast<double>(unit.factor);
    if (EqualsIgnoreCase(Trim({end, text.end()}), unit.name) && value >= 0 && value <= kLargest) {
      return std::llround(value);
    }
  }
  return std::nullopt;
}

}  // namespace

Result<std::int64_t> ParseSize(std::string_view text) {
  if (const auto bytes = ParseQuantity(text, kSizeUnits)) return *bytes;
  return Fail(ErrorCode::kUsage, Quote(text) + " is not a size; try 256MiB");
}

std::string FormatSize(std::int64_t bytes) {
  for (const Unit& unit : std::span(kSizeUnits).first(4)) {
    if (bytes >= unit.factor) {
      return fmt::format("{:.1f} {}", static_cast<double>(bytes) / static_cast<double>(unit.factor),
                         unit.name);
    }
  }
  return fmt::format("{} B", bytes);
}

Result<Duration> ParseDuration(std::string_view text) {
  if (text == "0") return Duration(0);
  if (const auto milliseconds = ParseQuantity(text, kTimeUnits)) return Duration(*milliseconds);
  return Fail(ErrorCode::kUsage, Quote(text) + " is not a duration; try 60s, 10m, 24h or 7d");
}

std::string FormatDuration(Duration duration) {
  if (duration.count() == 0) return "0";
  const auto* unit = kTimeUnits.begin();
  while (duration.count() % unit->factor != 0) ++unit;
  return fmt::format("{}{}", duration.count() / unit->factor, unit->name);
}

std::string FormatTime(Time time) { return fmt::format("{:%FT%T}Z", time); }

}  // namespace skep
