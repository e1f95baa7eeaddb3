#pragma once

#include <functional>
#include <map>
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
  // Its name, which is its usual place below the table; empty in an unpartitioned one.
  std::string path;
  std::vector<PartitionValue> values;
  // Those that Hive reads, sub-directories included, by path.
  std::vector<TableFile> files;
  std::vector<TableFile> sidecars;  // Hadoop's checksum files, _SUCCESS and _metadata.
  std::vector<TableFile> guards;
  std::vector<std::string> subdirectories;  // As folders; children before their parents.
  std::string elsewhere;                    // Its location, unless that is the usual one.
  OwnFormat own;
  bool has_other_buckets = false;  // As in RegisteredPartition.
  bool may_have_links = false;     // Below its directory.
  bool registered = true;          // Or the table has no metastore.

  std::int64_t bytes() const;  // Of `files`.
  // Its whole path, in the table at `table_location`.
  std::string DirectoryIn(const std::string& table_location) const;
};

// Always false for a `min_age` of zero, whatever the clocks say.
bool IsYounger(const TableFile& file, Duration min_age, Time now);

// Fails with kRefused if `path`, below a table's location, is or lies behind a link. Another
// partition or table may have the same file.
Result<void> CheckNotLinked(Store& store, const std::string& path);

// Fails with kRefused if two of the partitions have one location, or if one's is inside another
// table or another partition.
Result<void> CheckOwnDirectories(const Context& context, const Table& table,
                                 std::span<const Partition> partitions);

// Where Hadoop keeps a file's checksums.
std::string ChecksumPath(const std::string& path);
// Those of the partition's sidecars that are checksums of `files`.
std::vector<TableFile> ChecksumsOf(const Partition& partition, std::span<const TableFile> files);

// Whether a wanted partition can begin with these values, which are those of the first keys.
using PartitionChoice = std::function<bool(std::span<const PartitionValue>)>;

inline bool EveryPartition(std::span<const PartitionValue> /*values*/) { return true; }
// Admits exactly the partitions of these names.
PartitionChoice ChooseByName(const Table& table, std::span<const std::string> names);

// The partitions that `choice` admits, empty ones included, by path: those that are registered, or
// without a metastore, those that have a directory. Not a snapshot. Fails with kRefused if one of
// them holds another table, or has an obstacle.
Result<std::vector<Partition>> ListPartitions(Store& store, const Table& table,
                                              const PartitionChoice& choice);

// The same for these partitions of a table in a metastore. With `unregistered`, one that the
// metastore lacks is listed if its usual directory exists and is no other partition's.
Result<std::vector<Partition>> ListNamed(Store& store, const Table& table,
                                         std::span<const std::string> names,
                                         bool unregistered = false);
// The names in the metastore that `choice` admits, with the keys spelled as in the table.
Result<std::vector<std::string>> ChooseNames(const Table& table, const PartitionChoice& choice);
// The names of all partitions' usual directories that exist, registered or not.
Result<std::vector<std::string>> ListPartitionDirectories(Store& store, const Table& table);

// For each of them, when a name in it last came or went. Empty where the storage does not tell.
Result<std::map<std::string, std::int64_t>> DatePartitionDirectories(Store& store,
                                                                     const Table& table);

// The names of the table's partitions: those that are registered, or else have a directory.
Result<std::vector<std::string>> ListPartitionNames(Store& store, const Table& table);

// For a command that reads rows, before it prints any: warns if the latest commit is unfinished.
void WarnIfUnfinished(const Context& context, const Table& table);

// The values of the first `keys` segments of a folder.
std::vector<PartitionValue> ValuesOf(std::string_view folder, std::size_t keys);

// As ListPartitions, but never with both the old and the new files of a commit that the log knows.
Result<std::vector<Partition>> ListByLog(const Context& context, const Table& table,
                                         const PartitionChoice& choice);
// The same, but fails with kRefused if a partition has a guard that the log does not know.
Result<std::vector<Partition>> ListSnapshot(const Context& context, const Table& table,
                                            const PartitionFilter& filter);
Result<std::vector<Partition>> ListSnapshot(const Context& context, const Table& table,
                                            const PartitionChoice& choice);

}  // namespace skep
