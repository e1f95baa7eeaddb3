#include "skep/ops/overwrite.h"

#include "skep/ops/internal/load.h"
#include "skep/ops/internal/summary.h"

namespace skep {

Result<WriteSummary> Overwrite(const Context& context, const OverwriteOptions& options) {
  return WithState(Load(context, options.append, &options),
                   "this overwrite has changed nothing in the table");
}

}  // namespace skep
