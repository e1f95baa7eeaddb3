#include "skep/ops/append.h"

#include "skep/ops/internal/load.h"
#include "skep/ops/internal/summary.h"

namespace skep {

Result<WriteSummary> Append(const Context& context, const AppendOptions& options) {
  return WithState(Load(context, options, nullptr), "nothing was added to the table");
}

}  // namespace skep
