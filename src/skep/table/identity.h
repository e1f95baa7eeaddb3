#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/commit/log.h"
#include "skep/table/context.h"
#include "skep/table/marker.h"

namespace skep {

// In the state directory. Its identity shows whether that directory is the original or a copy.
inline constexpr std::string_view kAnchorName = "anchor";

// How a directory relates to the log that its marker names.
enum class Relation : std::uint8_t {
  kUnmarked,   // New to skep, or re-created, or overwritten by a tool that deleted the marker.
  kSame,       // The log is its own.
  kMoved,      // The log is its own, and has another location on record.
  kRestored,   // It was copied along with the log, so the log is its own.
  kCopy,       // It was copied without the log, which belongs to the original.
  kStateLost,  // The log cannot be found.
};

struct Identity {
  Relation relation = Relation::kUnmarked;
  std::optional<Marker> marker;
  std::optional<Log> log;  // The one that the marker names,
  std::optional<Tip> tip;  // and its tip.
  std::string stamp;       // The state directory that a metastore has on record for the table.

  bool OwnsLog() const {
    return relation == Relation::kSame || relation == Relation::kMoved ||
           relation == Relation::kRestored;
  }
};

Log MakeLog(const Context& context, std::string state_directory, std::string table_location);

// Changes nothing.
Result<Identity> Identify(const Context& context, const std::string& location);

}  // namespace skep
