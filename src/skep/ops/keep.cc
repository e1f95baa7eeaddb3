#include "skep/ops/keep.h"

#include "skep/keep/keeper.h"

namespace skep {

Result<KeepSummary> Keep(const Context& context, const KeepOptions& options) {
  if (options.interval <= Duration(0)) return Fail(ErrorCode::kUsage, "--interval cannot be 0");
  return RunKeeper(context, options);
}

}  // namespace skep
