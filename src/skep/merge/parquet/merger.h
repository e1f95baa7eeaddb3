#pragma once

#include "skep/merge/merger.h"
#include "skep/merge/sort/row_format.h"

namespace skep {

Result<std::unique_ptr<FormatMerger>> MakeParquetMerger(Store& store, const TableDefinition& table,
                                                        const MergeOptions& options);
// For options that have an order.
Result<std::unique_ptr<sorting::RowFormat>> MakeParquetRows(Store& store,
                                                            const TableDefinition& table,
                                                            const MergeOptions& options);

}  // namespace skep
