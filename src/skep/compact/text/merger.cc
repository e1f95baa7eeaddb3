#include "skep/compact/text/merger.h"

namespace skep {

Result<std::unique_ptr<FormatMerger>> MakeTextMerger(Store&, const TableDefinition&,
                                                     const MergeOptions&) {
  return Fail(ErrorCode::kRefused, "this format cannot be merged");
}

}  // namespace skep
