#include "skep/compact/parquet/merger.h"

namespace skep {

Result<std::unique_ptr<FormatMerger>> MakeParquetMerger(Store&, const TableDefinition&,
                                                        const MergeOptions&) {
  return Fail(ErrorCode::kRefused, "this format cannot be merged");
}

}  // namespace skep
