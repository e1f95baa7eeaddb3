#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cstdint>
#include <optional>
#include "skep/base/result.h"
#include "skep/catalog/catalog.h"

namespace skep {

// How a partition's files are stored, if that differs from the rest of its table.
struct OwnFormat {
  std::string format;  // As ToString(FileFormat) spells it; empty if nothing differs.
  Properties serde_properties;

  bool empty() const { return format.empty(); }
  TableDefinition AppliedTo(TableDefinition table) const;
  bool operator==(const OwnFormat&) const = default;
};

struct RegisteredPartition {
  std::string location;  // Canonical.
  OwnFormat own;
  std::string obstacle;  // Why skep cannot work with its files; empty if it can.
  std::string misfit;    // Why rows with the table's columns would be misread there, likewise.
  bool has_other_buckets = false;  // Than its table, which has some: more, fewer, or another order.
};

using RegisteredPartitions = std::map<std::string, RegisteredPartition>;

// One partition's location before and after a commit. An empty one means "not registered".
struct PartitionMove {
  std::string name;
  std::string from;
  std::string to;
  OwnFormat own;

  bool adds() const { return from.empty() && !to.empty(); }
  bool drops() const { return !from.empty() && to.empty(); }
  bool switches() const { return !from.empty() && !to.empty() && from != to; }
  bool operator==(const PartitionMove&) const = default;
};

// Of a partition's files, or of a whole table's.
struct Statistics {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::optional<std::int64_t> rows;
};

// What a metastore holds about one table, whose partitions exist only if they are registered there.
// A partition's name is its PartitionPath, with the keys in any letter case. An unpartitioned table
// has one partition, named "".
//
// Safe to call from any thread. Every call can be repeated, and one that fails with kUnavailable
// may have taken effect, or may yet. None deletes a file.
class MetastoreTable {
 public:
  virtual ~MetastoreTable() = default;

  // The number of partition keys.
  virtual std::size_t depth() const = 0;

  // The table as it is now, without a metastore.
  virtual Result<CatalogTable> Describe() = 0;
  virtual Result<std::vector<std::string>> ListNames() = 0;
  // Those of `names` that are registered, spelled as they were asked for.
  virtual Result<RegisteredPartitions> Find(std::span<const std::string> names) = 0;

  // Readies the table and these partitions for a change of their files: takes away their
  // statistics, gives the partitions the columns that the table has gained, and sets the table's
  // stamp. Alters only what needs it.
  virtual Result<void> Prepare(std::span<const std::string> names, const std::string& stamp) = 0;

  // A partition that exists stays as it is.
  virtual Result<void> Add(std::span<const PartitionMove> moves) = 0;
  // All or none. kConflict if one is neither at its `from` nor at its `to`.
  virtual Result<void> Switch(std::span<const PartitionMove> moves) = 0;
  virtual Result<void> Drop(std::span<const std::string> names) = 0;

  // Tells engines that cache listings that the files of these partitions have changed: fires an
  // event for each, and if it `may_alter` them, first advances the time of their last change.
  // Passes over those that are not registered. Add and Switch tell them too.
  virtual Result<void> Announce(std::span<const std::string> names, bool may_alter) = 0;

  // By partition; the name "" stands for the whole table. Passes over those that are not
  // registered. Fails with kRefused in a metastore that keeps none.
  virtual Result<void> SetStatistics(const std::map<std::string, Statistics>& statistics);

  // Reads every partition.
  Result<std::set<std::string>> AllLocations();
  // The name of the partition that `folder` is, or lies in.
  std::string PartitionOf(std::string_view folder) const;
};

// Where the relocated partitions of the table at `location` go.
std::string DataRoot(std::string_view location);
// The location of the table whose DataRoot `path` is, or lies in; empty if there is none.
std::string OwnerOfRelocated(std::string_view path);

}  // namespace skep
