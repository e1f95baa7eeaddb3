#pragma once

#include <memory>

#include "skep/merge/merger.h"
#include "skep/merge/sort/row_format.h"

namespace skep {

// The order in which the table's files are merged: the one that is asked for, or else that of its
// buckets. Fails with kUsage if the table or the method rules it out.
Result<RowOrder> ChooseRowOrder(const TableDefinition& table, const MergeOptions& options);

// Takes files as `plain` does, but its outputs have their rows in order.
std::unique_ptr<FormatMerger> MakeSortingMerger(Store& store, std::unique_ptr<FormatMerger> plain,
                                                std::unique_ptr<sorting::RowFormat> rows,
                                                std::int64_t memory_bytes);

}  // namespace skep
