#pragma once

#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/commit/entry.h"
#include "skep/schema/partition.h"
#include "skep/table/context.h"
#include "skep/table/table.h"

namespace skep {

struct Partition {
  std::string path;  // Below the table; empty in an unpartitioned one.
  std::vector<PartitionValue> values;
  // Those that Hive reads, sub-directories included, by path.
  std::vector<TableFile> files;
};

// The partitions that `filter` admits, empty ones included, by path. Not a snapshot.
Result<std::vector<Partition>> ListPartitions(Store& store, const Table& table,
                                              const PartitionFilter& filter);

// The same, but never with both the old and the new files of one of skep's commits.
Result<std::vector<Partition>> ListSnapshot(const Context& context, const Table& table,
                                            const PartitionFilter& filter);

}  // namespace skep
