#include "skep/compact/orc/merger.h"

namespace skep {

Result<std::unique_ptr<FormatMerger>> MakeOrcMerger(Store&, const TableDefinition&,
                                                    const MergeOptions&) {
  return Fail(ErrorCode::kRefused, "this format cannot be merged");
}

}  // namespace skep
