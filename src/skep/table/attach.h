#pragma once

#include "skep/base/result.h"
#include "skep/commit/log.h"
#include "skep/table/context.h"
#include "skep/table/table.h"

namespace skep {

// The table's own log. A table that has none gets one; one that was moved or restored has that
// recorded. Safe when several processes do it at once. A new log goes into `state_root`, if that is
// given.
Result<Log> Attach(const Context& context, const Table& table, const std::string& state_root = {});

}  // namespace skep
