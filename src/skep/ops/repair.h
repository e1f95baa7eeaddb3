#pragma once

#include <cstdint>
#include <string>

#include "skep/base/result.h"
#include "skep/table/context.h"

namespace skep {

struct RepairOptions {
  std::string table;
  bool add = true;    // Register the partitions that have a directory.
  bool drop = false;  // Drop those whose directory is gone.
};

struct RepairSummary {
  std::int64_t partitions_added = 0;
  std::int64_t partitions_dropped = 0;
};

// MSCK REPAIR TABLE. Changes no file. A table without a metastore has nothing to repair.
Result<RepairSummary> Repair(const Context& context, const RepairOptions& options);

}  // namespace skep
