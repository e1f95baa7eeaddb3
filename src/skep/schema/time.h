#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "skep/base/result.h"

namespace skep {

inline constexpr std::int64_t kMicrosPerSecond = 1'000'000;
inline constexpr std::int64_t kSecondsPerDay = 86'400;
inline constexpr std::int64_t kMicrosPerDay = kSecondsPerDay * kMicrosPerSecond;

// The days from 0001-01-01 to 9999-12-31.
constexpr bool IsWithinYears(std::int64_t days) { return days >= -719'162 && days <= 2'932'896; }

// Whether clocks at some offset show the instant within those days. No other is taken as input.
constexpr bool IsInstantWithinYears(std::int64_t instant) {
  constexpr std::int64_t kWidestOffset = kMicrosPerSecond * 18 * 3600;
  return instant >= (-719'162 * kMicrosPerDay) - kWidestOffset &&
         instant < (2'932'897 * kMicrosPerDay) + kWidestOffset;
}

// Rounds towards the past. `unit` is positive.
constexpr std::int64_t FloorDivide(std::int64_t value, std::int64_t unit) {
  return (value / unit) - (value % unit < 0 ? 1 : 0);
}

// The name of a zone, as options carry it. If nobody gave one, it stands for UTC in a piece of work
// that is to be refused should it turn out to need a zone; all copies learn of that together. Safe
// to call from any thread.
class ZoneChoice {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a name is the usual choice.
  ZoneChoice(std::string name) : name_(std::move(name)) {}
  ZoneChoice(std::string_view name) : name_(name) {}
  ZoneChoice(const char* name = "UTC") : name_(name) {}
  // NOLINTEND(google-explicit-constructor)
  static ZoneChoice Missing(Error refusal);

  const std::string& name() const { return name_; }
  bool is_missing() const { return absence_ != nullptr; }

  // Notes that a result depends on the zone. A TimeZone does so whenever it converts a time.
  void NoteUse() const {
    if (absence_ && !absence_->mattered.load(std::memory_order_relaxed)) absence_->mattered = true;
  }
  // Fails if the zone is missing and has been used.
  Result<void> CheckUses() const;
  // Both of those.
  Result<void> Require() const;

 private:
  struct Absence {
    Error refusal;
    std::atomic<bool> mattered = false;
  };

  std::string name_;
  std::shared_ptr<Absence> absence_;
};

// An instant is microseconds since 1970-01-01 00:00 UTC. A local time is the same count on a
// zone's clocks. The default zone is UTC. Safe to call from any thread.
class TimeZone {
 public:
  // An IANA name, "UTC", or an offset such as "+08:00" or "GMT-5". Fails with kUsage.
  static Result<TimeZone> Find(const ZoneChoice& choice);

  // "UTC" for all of UTC's aliases, "+08:00" for an offset, else the IANA name.
  const std::string& name() const { return choice_.name(); }
  const ZoneChoice& choice() const { return choice_; }

  // How many seconds the zone's clocks are ahead of UTC at an instant.
  int OffsetSecondsAt(std::int64_t instant) const {
    choice_.NoteUse();
    return rules_ == nullptr ? fixed_offset_seconds_ : OffsetByRules(instant);
  }

  std::int64_t ToLocal(std::int64_t instant) const {
    return instant + (OffsetSecondsAt(instant) * kMicrosPerSecond);
  }

  // As in Java, a time that the clocks skipped or showed twice has the offset before the change.
  std::int64_t ToInstant(std::int64_t local) const {
    choice_.NoteUse();
    return rules_ == nullptr ? local - (fixed_offset_seconds_ * kMicrosPerSecond)
                             : InstantByRules(local);
  }

 private:
  int OffsetByRules(std::int64_t instant) const;
  std::int64_t InstantByRules(std::int64_t local) const;

  ZoneChoice choice_;
  int fixed_offset_seconds_ = 0;
  const void* rules_ = nullptr;  // A std::chrono::time_zone, whose header is slow to compile.
};

// By TZ or /etc/localtime, as TimeZone::name gives it. An offset if the zone's name is not known.
std::string HostTimeZoneName();

// The instant that a flag's year-first text names. Fails with kUsage.
Result<std::int64_t> ParseTimeMicros(std::string_view text, const TimeZone& zone);

// A local time in the proleptic Gregorian calendar.
struct CivilTime {
  int year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int micros = 0;

  static CivilTime FromLocal(std::int64_t local);
  // Whether the date and the time of day exist.
  bool Exists() const;
  // The same, within the years 1 to 9999.
  bool IsValid() const { return year >= 1 && year <= 9999 && Exists(); }
  std::int64_t ToLocal() const;
};

// "2024-01-05".
std::string FormatDate(std::int64_t days);
// "2024-01-05 03:04:05.12", as Spark and Hive spell it: the fraction has no trailing zeros.
std::string FormatLocalTime(std::int64_t local);

// The same two into room for kLongestTimeText bytes. They return the end.
inline constexpr std::size_t kLongestTimeText = 32;
char* SpellDate(std::int64_t days, char* out);
char* SpellLocalTime(std::int64_t local, char* out);

}  // namespace skep
