#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "skep/base/result.h"
#include "skep/base/units.h"
#include "skep/table/context.h"
#include "skep/table/table.h"

namespace skep {

// The keys of TableState::settings.
namespace setting {
inline constexpr const char* kCodec = "codec";
inline constexpr const char* kCompact = "compact";
inline constexpr const char* kHeader = "header";
inline constexpr const char* kNotBucketed = "not-bucketed";
inline constexpr const char* kPublish = "publish";
inline constexpr const char* kRetain = "retain";
inline constexpr const char* kSortBy = "sort-by";
inline constexpr const char* kStateDir = "state-dir";
inline constexpr const char* kTargetSize = "target-size";
inline constexpr const char* kTimezone = "timezone";
inline constexpr const char* kZonelessTimes = "zoneless-times";
}  // namespace setting

// What `skep config` sets. The defaults are those of a table that has no settings.
struct TableSettings {
  std::string codec;     // Empty for that of the table's properties or files.
  bool compacts = true;  // When it is found in a database, rather than named.
  bool header = false;
  bool not_bucketed = false;
  std::string publish = "in-place";
  Duration retain = std::chrono::hours(24);
  RowOrder sort_by;
  std::int64_t target_bytes = 256 * kMiB;
  std::string timezone;        // Empty for none; see ZoneOfTable.
  std::string zoneless_times;  // "local", "utc" or empty; see ZonelessTimesOf.

  // These two cannot be set.
  bool keeps_utc = false;   // As in TableState.
  std::string ingest_zone;  // In which a topic is fed to the table, if any; UTC only if all are.
};

// Fails with kUsage for a value that makes no sense. Unknown keys may be a later version's.
Result<TableSettings> ParseSettings(const Properties& stored);

// Whether commits that replace files move their partitions. Fails with kRefused if they should, but
// cannot.
Result<bool> Relocates(const Table& table, const TableSettings& settings);

// The state in the table's log. For a table without a log, that of the one that its first would
// take its settings from, if any.
Result<TableState> StoredState(const Context& context, const Table& table);
Result<TableSettings> LoadSettings(const Context& context, const Table& table);

}  // namespace skep
