#include "skep/compact/watch.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

constexpr Duration kLongestQuiet = std::chrono::hours(24);
constexpr Duration kShortestRest = std::chrono::minutes(1);
constexpr Duration kLongestRest = std::chrono::hours(1);
// A directory that changes twice within one tick of its clock keeps its time.
constexpr Duration kCoarsestTick = std::chrono::seconds(2);
constexpr std::int64_t kUndated = 0;

// As a metastore spells them.
std::string WithLowerKeys(std::string_view name) {
  std::string lower;
  for (const std::string_view segment : Split(name, '/')) {
    const std::size_t end = std::min(segment.find('='), segment.size());
    lower.append(ToLower(segment.substr(0, end))).append(segment.substr(end)).append("/");
  }
  return lower;
}

std::size_t HashOf(const std::string& name, std::int64_t time) {
  return std::hash<std::string>()(fmt::format("{}{}", name, time));
}

std::size_t HashOfDefinition(const Table& table) {
  TableDefinition all = table.definition;
  if (table.identity.tip) all.properties.insert_range(table.identity.tip->entry.table.settings);
  return std::hash<std::string>()(table.location + ToJson(all));
}

}  // namespace

Watch::Watched& Watch::Find(const std::string& table) {
  const std::scoped_lock lock(mutex_);
  return tables_[table];
}

Result<std::vector<std::string>> Watch::FindDue(const Context& context, const Table& table) {
  Watched& watched = Find(table.label());
  watched.was_asked = true;
  const Duration now = context.runtime->Uptime();
  const std::size_t definition = HashOfDefinition(table);
  if (definition != watched.definition) watched = {.definition = definition, .was_asked = true};
  if (now < watched.rests_until) return Failure(watched.failure);

  SKEP_ASSIGN(const auto dated, DatePartitionDirectories(*context.store, table));
  std::vector names(std::from_range, dated | std::views::keys);
  if (table.metastore || dated.empty()) {
    SKEP_ASSIGN(names, ListPartitionNames(*context.store, table));
  }
  std::map<std::string, std::int64_t> times;
  for (const auto& [name, time] : dated) {
    std::int64_t& latest = times[WithLowerKeys(name)];
    latest = std::max(latest, time);
  }
  const auto known = std::exchange(watched.quiet_until, {});
  const auto stays_quiet = [&](std::size_t hash) {
    const auto found = known.find(hash);
    if (found == known.end() || found->second <= now) return false;
    watched.quiet_until.insert(*found);
    return true;
  };
  watched.times_of_due.clear();
  std::erase_if(names, [&](const std::string& name) {
    const std::string key = WithLowerKeys(name);
    const std::int64_t time = times[key];
    if (stays_quiet(HashOf(key, time)) || stays_quiet(HashOf(key, kUndated))) return true;
    watched.times_of_due[key] = time;
    return false;
  });
  return names;
}

void Watch::NoteQuiet(const Context& context, const std::string& table,
                      const PartitionOutlook& outlook) {
  constexpr int kAgeOverQuiet = 8;
  Watched& watched = Find(table);
  const std::string name = WithLowerKeys(outlook.path);
  const auto due = watched.times_of_due.find(name);
  if (due == watched.times_of_due.end()) return;
  const std::int64_t time = outlook.is_elsewhere ? kUndated : due->second;
  const Time now = context.runtime->Now();
  if (outlook.has_young_file || TimeOf({.modified_ns = time}) > now - kCoarsestTick) return;
  Duration quiet = kLongestQuiet;
  if (time == kUndated) {
    // One without files may be about to get them.
    quiet = outlook.last_change == Time()
                ? kLongestRest
                : std::min(quiet, (now - outlook.last_change) / kAgeOverQuiet);
  }
  watched.quiet_until[HashOf(name, time)] = context.runtime->Uptime() + quiet;
}

void Watch::NoteFailure(const Context& context, const std::string& table, const Error& error) {
  Watched& watched = Find(table);
  const Duration now = context.runtime->Uptime();
  if (now < watched.rests_until) return;
  if (now > watched.rests_until + kLongestRest) watched.rest = {};
  watched.rest = std::clamp(2 * watched.rest, kShortestRest, kLongestRest);
  watched.rests_until = now + watched.rest;
  watched.failure = error;
}

void Watch::EndPass() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(tables_, [](const auto& table) { return !table.second.was_asked; });
  for (Watched& watched : tables_ | std::views::values) {
    watched.was_asked = false;
    watched.times_of_due.clear();
  }
}

bool IsWorthMergingNow(const PartitionOutlook& outlook, Time now) {
  constexpr Duration kSettledAfter = std::chrono::hours(1);
  constexpr std::int64_t kMostBytesPerFileSaved = 4 * kMiB;
  return outlook.last_change + kSettledAfter <= now ||
         outlook.work.bytes <= kMostBytesPerFileSaved * outlook.work.files_saved();
}

}  // namespace skep
