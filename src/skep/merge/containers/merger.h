#pragma once

#include "skep/merge/merger.h"

namespace skep {

// For Avro and SequenceFiles. It copies their blocks, whatever the method, and decodes no row.
Result<std::unique_ptr<FormatMerger>> MakeContainerMerger(Store& store,
                                                          const TableDefinition& table,
                                                          const MergeOptions& options);

}  // namespace skep
