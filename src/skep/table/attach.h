#pragma once

#include "skep/base/result.h"
#include "skep/commit/log.h"
#include "skep/table/context.h"
#include "skep/table/table.h"

namespace skep {

// The table's own log. A table that has none gets one; one that was moved or restored has that
// recorded. Safe when several processes do it at once.
Result<Log> Attach(const Context& context, const Table& table);

}  // namespace skep
