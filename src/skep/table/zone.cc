#include "skep/table/zone.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

// `remedy` and `end` stand around the zone's name in the command that gives it.
ZoneChoice UtcUnless(std::string_view clause, const std::string& zone, std::string_view remedy,
                     std::string_view end) {
  if (zone == "UTC") return zone;
  return ZoneChoice::Missing(
      {.code = ErrorCode::kRefused,
       .message = fmt::format("the result depends on a time zone, and none was given; {} {}",
                              clause, zone),
       .hint = fmt::format("{}{}{}, or the same with the zone that the table's readers use", remedy,
                           zone, end)});
}

Result<ZoneChoice> ZoneOfToday(const Context& context, const Table& table) {
  SKEP_ASSIGN(const TableSettings settings, LoadSettings(context, table));
  if (settings.timezone.empty() && !settings.ingest_zone.empty()) return settings.ingest_zone;
  return ZoneOfTable(table, settings);
}

}  // namespace

ZoneChoice ZoneOfTable(const Table& table, const TableSettings& settings) {
  if (!settings.timezone.empty()) return settings.timezone;
  if (settings.keeps_utc) return "UTC";
  if (table.is_new) return ZoneOfNewTable();
  const std::string remedy = fmt::format("run `skep config {} timezone=", ShellWord(table.label()));
  // A backfill in UTC would replace other days than the ones that were ingested.
  if (!settings.ingest_zone.empty() && settings.ingest_zone != "UTC")
    return UtcUnless("the table is ingested in", settings.ingest_zone, remedy, "`");
  return UtcUnless("this host is in", HostTimeZoneName(), remedy, "`");
}

ZoneChoice ZoneOfNewTable() {
  return UtcUnless("this host is in", HostTimeZoneName(), "pass --timezone ", "");
}

bool HasTimestamp(std::span<const Field> fields) { return HasKind(fields, TypeKind::kTimestamp); }

Result<PartitionFilter> ParseWhere(const Context& context, const Table& table,
                                   std::string_view where, const std::string& timezone) {
  const std::chrono::microseconds now = context.runtime->Now().time_since_epoch();
  const auto today = [&]() -> Result<std::int64_t> {
    SKEP_ASSIGN(const ZoneChoice choice,
                timezone.empty() ? ZoneOfToday(context, table) : ZoneChoice(timezone));
    SKEP_TRY(choice.Require());
    SKEP_ASSIGN(const TimeZone zone, TimeZone::Find(choice));
    return FloorDivide(zone.ToLocal(now.count()), kMicrosPerDay);
  };
  return PartitionFilter::Parse(where, table.definition.partition_keys, today);
}

}  // namespace skep
