#pragma once

#include <string>

#include "skep/base/result.h"
#include "skep/commit/entry.h"
#include "skep/table/context.h"
#include "skep/table/identity.h"

namespace skep {

// The latest table that stood at a location which now has no marker.
struct Predecessor {
  std::optional<Log> log;
  std::optional<Tip> tip;
  std::string doubt;  // Set if a log that could be the predecessor's is unreadable.
};

Result<Predecessor> FindPredecessor(const Context& context, const std::string& location);

// Marks every Kafka position in `state` as needing the user's word before ingest goes on.
void CastDoubt(TableState& state, const std::string& reason);

// The settings and the doubted Kafka positions that a new log for `location` takes from the table
// that it was copied from, or that stood there before.
Result<TableState> InheritState(const Context& context, const std::string& location,
                                const Identity& identity);

}  // namespace skep
