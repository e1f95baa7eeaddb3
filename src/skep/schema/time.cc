#include "skep/schema/time.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <stdexcept>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/schema/time_text.h"

namespace skep {
namespace {

namespace chrono = std::chrono;

bool IsUtcAlias(std::string_view name) {
  constexpr std::array kAliases = {"UTC", "UT",   "UCT",   "Z",     "Zulu",      "Universal",
                                   "GMT", "GMT0", "GMT+0", "GMT-0", "Greenwich", "UTC0"};
  if (name.starts_with("Etc/")) name.remove_prefix(4);
  return std::ranges::any_of(kAliases,
                             [&](const char* alias) { return EqualsIgnoreCase(name, alias); });
}

std::optional<int> ParseOffset(std::string_view name) {
  if (name.starts_with("UTC") || name.starts_with("GMT")) name.remove_prefix(3);
  const std::optional<int> offset = TakeOffset(name);
  return name.empty() ? offset : std::nullopt;
}

std::string OffsetName(int offset_seconds) {
  if (offset_seconds == 0) return "UTC";
  const int size = std::abs(offset_seconds);
  std::string name =
      fmt::format("{}{:02}:{:02}", offset_seconds < 0 ? '-' : '+', size / 3600, size / 60 % 60);
  if (size % 60 != 0) name += fmt::format(":{:02}", size % 60);
  return name;
}

Failure UnknownZone(std::string_view name) {
  return Fail(ErrorCode::kUsage, fmt::format("{} is not a time zone", Quote(name)),
              "use a name such as Asia/Shanghai or UTC, or an offset such as +08:00");
}

// The library counts years in 16 bits. No clocks changed before 1570, and from 2370 on the changes
// repeat with the calendar, every 400 years.
std::int64_t SecondWithSameOffset(std::int64_t second) {
  constexpr std::int64_t kCycle = 146'097 * kSecondsPerDay;
  return second < kCycle ? std::max(second, -kCycle) : kCycle + (second % kCycle);
}

char* SpellPair(unsigned number, char* out) {
  out[0] = static_cast<char>('0' + (number / 10));
  out[1] = static_cast<char>('0' + (number % 10));
  return out + 2;
}

char* SpellPair(char before, unsigned number, char* out) {
  *out = before;
  return SpellPair(number, out + 1);
}

char* SpellDateOf(const CivilTime& civil, char* out) {
  out = civil.year >= 0 && civil.year <= 9999
            ? SpellPair(civil.year % 100, SpellPair(civil.year / 100, out))
            : fmt::format_to(out, "{:04}", civil.year);
  return SpellPair('-', civil.day, SpellPair('-', civil.month, out));
}

chrono::year_month_day DateOf(const CivilTime& civil) {
  return chrono::year(civil.year) / civil.month / civil.day;
}

}  // namespace

ZoneChoice ZoneChoice::Missing(Error refusal) {
  ZoneChoice choice;
  choice.absence_ = std::make_shared<Absence>(std::move(refusal));
  return choice;
}

Result<void> ZoneChoice::CheckUses() const {
  if (absence_ && absence_->mattered) return Failure(absence_->refusal);
  return {};
}

Result<void> ZoneChoice::Require() const {
  NoteUse();
  return CheckUses();
}

Result<TimeZone> TimeZone::Find(const ZoneChoice& choice) {
  const std::string& name = choice.name();
  TimeZone zone;
  if (choice.is_missing()) zone.choice_ = choice;
  if (IsUtcAlias(name)) return zone;
  if (const std::optional<int> offset = ParseOffset(name)) {
    zone.choice_ = OffsetName(*offset);
    zone.fixed_offset_seconds_ = *offset;
    return zone;
  }
  try {
    zone.rules_ = chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    return UnknownZone(name);
  }
  zone.choice_ = name;
  return zone;
}

int TimeZone::OffsetByRules(std::int64_t instant) const {
  struct Period {
    const void* rules;
    std::int64_t begin;
    std::int64_t end;
    int offset_seconds;
  };
  // Asking the rules takes a lock and a search, so each thread remembers the answers. A slot
  // serves 12 days, and the table spans 34 years. Each zone begins at another slot.
  thread_local std::array<Period, 1024> periods{};
  const std::int64_t second = SecondWithSameOffset(FloorDivide(instant, kMicrosPerSecond));
  const std::size_t first_slot = std::bit_cast<std::uintptr_t>(rules_) >> 3U;
  Period& period =
      periods[(first_slot + (static_cast<std::uint64_t>(second) >> 20U)) % periods.size()];
  if (period.rules != rules_ || second < period.begin || second >= period.end) {
    const chrono::sys_info info = static_cast<const chrono::time_zone*>(rules_)->get_info(
        chrono::sys_seconds(chrono::seconds(second)));
    period = {.rules = rules_,
              .begin = info.begin.time_since_epoch().count(),
              .end = info.end.time_since_epoch().count(),
              .offset_seconds = static_cast<int>(info.offset.count())};
  }
  return period.offset_seconds;
}

std::int64_t TimeZone::InstantByRules(std::int64_t local) const {
  const int before = OffsetByRules(local - kMicrosPerDay);
  const std::int64_t early = local - (before * kMicrosPerSecond);
  const int after = OffsetByRules(early);
  if (after == before) return early;
  const std::int64_t late = local - (after * kMicrosPerSecond);
  return OffsetByRules(late) == after ? late : early;
}

std::string HostTimeZoneName() {
  const char* variable = std::getenv("TZ");  // NOLINT(concurrency-mt-unsafe): skep sets none.
  std::string name = variable != nullptr ? variable : "/etc/localtime";
  if (name.starts_with(':')) name.erase(0, 1);
  if (name.starts_with('/') && !name.contains("zoneinfo/")) {
    std::error_code ignored;
    name = std::filesystem::read_symlink(name, ignored).string();
  }
  constexpr std::string_view kFolder = "zoneinfo/";
  if (const std::size_t at = name.rfind(kFolder); at != std::string::npos) {
    name.erase(0, at + kFolder.size());
  }
  if (IsUtcAlias(name)) return "UTC";
  // In a rule such as GMT-8, the sign is the opposite of an offset's.
  if (!name.empty() && !ParseOffset(name) && TimeZone::Find(name)) return name;
  // The C library also reads such rules, and an /etc/localtime that is a copy.
  constexpr std::time_t kHalfYear = 183 * kSecondsPerDay;
  tzset();
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  for (const std::time_t moment : {now, now + kHalfYear}) {
    if (localtime_r(&moment, &local) != nullptr && local.tm_gmtoff != 0) break;
  }
  return OffsetName(static_cast<int>(local.tm_gmtoff));
}

Result<std::int64_t> ParseTimeMicros(std::string_view text, const TimeZone& zone) {
  TimeReading reading;
  if (!ReadYearFirst(Trim(text), reading) || !reading.civil.IsValid()) {
    return Fail(ErrorCode::kUsage, fmt::format("{} is not a time", Quote(text)),
                "write it year first, such as 2026-01-05 or 2026-01-05T08:30:00+08:00");
  }
  const std::int64_t local = reading.civil.ToLocal();
  if (reading.offset_seconds) return local - (*reading.offset_seconds * kMicrosPerSecond);
  if (reading.zone_name.empty()) return zone.ToInstant(local);
  SKEP_ASSIGN(const TimeZone named, TimeZone::Find(reading.zone_name));
  return named.ToInstant(local);
}

CivilTime CivilTime::FromLocal(std::int64_t local) {
  const std::int64_t days = FloorDivide(local, kMicrosPerDay);
  const std::int64_t micros_of_day = local - (days * kMicrosPerDay);
  const int seconds = static_cast<int>(micros_of_day / kMicrosPerSecond);
  const chrono::year_month_day date{chrono::sys_days(chrono::days(days))};
  return {.year = static_cast<int>(date.year()),
          .month = static_cast<int>(static_cast<unsigned>(date.month())),
          .day = static_cast<int>(static_cast<unsigned>(date.day())),
          .hour = seconds / 3600,
          .minute = seconds / 60 % 60,
          .second = seconds % 60,
          .micros = static_cast<int>(micros_of_day % kMicrosPerSecond)};
}

bool CivilTime::Exists() const {
  return DateOf(*this).ok() && hour < 24 && minute < 60 && second < 60;
}

std::int64_t CivilTime::ToLocal() const {
  const std::int64_t days = chrono::sys_days(DateOf(*this)).time_since_epoch().count();
  const int seconds = (hour * 3600) + (minute * 60) + second;
  return (days * kMicrosPerDay) + (seconds * kMicrosPerSecond) + micros;
}

char* SpellDate(std::int64_t days, char* out) {
  return SpellDateOf(CivilTime::FromLocal(days * kMicrosPerDay), out);
}

char* SpellLocalTime(std::int64_t local, char* out) {
  const CivilTime civil = CivilTime::FromLocal(local);
  out = SpellPair(' ', civil.hour, SpellDateOf(civil, out));
  out = SpellPair(':', civil.second, SpellPair(':', civil.minute, out));
  if (civil.micros == 0) return out;
  out = SpellPair('.', civil.micros / 10'000, out);
  out = SpellPair(civil.micros % 100, SpellPair(civil.micros / 100 % 100, out));
  while (out[-1] == '0') --out;
  return out;
}

std::string FormatDate(std::int64_t days) {
  std::array<char, kLongestTimeText> text{};
  return {text.data(), SpellDate(days, text.data())};
}

std::string FormatLocalTime(std::int64_t local) {
  std::array<char, kLongestTimeText> text{};
  return {text.data(), SpellLocalTime(local, text.data())};
}

}  // namespace skep
