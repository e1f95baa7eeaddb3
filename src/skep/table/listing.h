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

// Always false for a `min_age` of zero, whatever the clocks say.
bool IsYounger(const TableFile& file, Duration min_age, Time now);

// Fails with kRefused if `path`, below a table's location, is or lies behind a link. Another
// partition or table may have the same file.
Result<void> CheckNotLinked(Store& store, const std::string& path);

// Where Hadoop keeps a file's checksums.
std::string ChecksumPath(const std::string& path);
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
