#include "skep/query/functions/times/zone_ids.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "skep/schema/java_zone.h"
#include "skep/schema/time_text.h"

namespace skep::query {
namespace {

// +h, +hh, +hhmm, +hhmmss, +[h]h:[m]m or +[h]h:mm:ss.
std::optional<TimeZone> ZoneOfOffset(std::string_view text) {
  const char sign = text.front();
  text.remove_prefix(1);
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  if (!TakeDigits(text, 1, 2, hours)) return std::nullopt;
  if (TakeChar(text, ':')) {
    if (!TakeDigits(text, text.size() == 1 ? 1 : 2, 2, minutes)) return std::nullopt;
    if (TakeChar(text, ':') && !TakeDigits(text, 2, 2, seconds)) return std::nullopt;
  } else if (TakeDigits(text, 2, 2, minutes)) {
    TakeDigits(text, 2, 2, seconds);
  }
  if (!text.empty()) return std::nullopt;
  return FindJavaZone(fmt::format("{}{:02}:{:02}:{:02}", sign, hours, minutes, seconds));
}

std::optional<TimeZone> ZoneOfId(std::string_view id) {
  if (id == "Z" || id == "UT") return TimeZone();
  if (id == "EST") return ZoneOfOffset("-5");
  if (id == "MST") return ZoneOfOffset("-7");
  if (id == "HST") return ZoneOfOffset("-10");
  if (const std::size_t sign = id.find_first_of("+-"); sign != std::string_view::npos) {
    const std::string_view prefix = id.substr(0, sign);
    if (prefix.empty() || prefix == "UTC" || prefix == "GMT" || prefix == "UT")
      return ZoneOfOffset(id.substr(sign));
  }
  if (id == "ROC" || id == "Factory") return std::nullopt;  // Java leaves these out.
  std::optional<TimeZone> zone = FindJavaZone(id);
  if (!zone || zone->name() != "UTC") return zone;
  // Java has fewer names for UTC than a flag, and minds their case.
  constexpr auto kNames = std::to_array<std::string_view>(
      {"UTC", "UCT", "GMT", "GMT0", "GMT+0", "GMT-0", "Zulu", "Universal", "Greenwich"});
  if (id.starts_with("Etc/")) id.remove_prefix(4);
  return std::ranges::contains(kNames, id) ? zone : std::nullopt;
}

}  // namespace

const TimeZone* FindZoneId(std::string_view id) {
  constexpr std::size_t kLongestId = 64;
  constexpr std::size_t kMostKept = 1024;
  if (id.size() > kLongestId) return nullptr;
  thread_local std::map<std::string, std::optional<TimeZone>, std::less<>> known;
  auto found = known.find(id);
  if (found == known.end()) {
    if (known.size() == kMostKept) known.clear();
    found = known.emplace(id, ZoneOfId(id)).first;
  }
  const std::optional<TimeZone>& zone = found->second;
  return zone ? &*zone : nullptr;
}

}  // namespace skep::query
