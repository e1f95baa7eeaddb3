#pragma once

#include "skep/ops/append.h"
#include "skep/ops/overwrite.h"

namespace skep {

// Appends, or overwrites if `overwrite` is not null.
Result<WriteSummary> Load(const Context& context, const AppendOptions& options,
                          const OverwriteOptions* overwrite);

}  // namespace skep
