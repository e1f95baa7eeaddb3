#pragma once

#include "skep/base/result.h"
#include "skep/keep/options.h"
#include "skep/table/context.h"

namespace skep {

// Recovers, compacts and vacuums the tables until Context::stop is set, and then succeeds. It fails
// only at its start, for a name or a flag that is wrong. A dry run makes one pass.
Result<KeepSummary> Keep(const Context& context, const KeepOptions& options);

}  // namespace skep
