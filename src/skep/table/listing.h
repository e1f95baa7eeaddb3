#pragma once

#include <functional>
#include <span>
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
  std::vector<TableFile> sidecars;          // Hadoop's checksum files, and _SUCCESS.
  std::vector<std::string> subdirectories;  // Below the table; children before their parents.
};

// Those of the partition's sidecars that are checksums of `files`.
std::vector<TableFile> ChecksumsOf(const Partition& partition, std::span<const TableFile> files);

// Whether a wanted partition can begin with these values, which are those of the first keys.
using PartitionChoice = std::function<bool(std::span<const PartitionValue>)>;

// The partitions that `choice` admits, empty ones included, by path. Not a snapshot. Fails with
// kRefused if one of them holds another table.
Result<std::vector<Partition>> ListPartitions(Store& store, const Table& table,
                                              const PartitionChoice& choice);

// The same, but never with both the old and the new files of one of skep's commits.
Result<std::vector<Partition>> ListSnapshot(const Context& context, const Table& table,
                                            const PartitionFilter& filter);

}  // namespace skep
