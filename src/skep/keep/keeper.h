#pragma once

#include "skep/keep/options.h"
#include "skep/table/context.h"

namespace skep {

// As Keep.
Result<KeepSummary> RunKeeper(const Context& context, const KeepOptions& options);

}  // namespace skep
