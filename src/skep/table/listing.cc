#include "skep/table/listing.h"

#include <set>

#include "skep/base/text.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

class Lister {
 public:
  Lister(Store& store, const Table& table, const PartitionFilter& filter)
      : store_(store), table_(table), filter_(filter) {}

  Result<std::vector<Partition>> Run() && {
    SKEP_TRY(store_.Stat(table_.location));
    SKEP_TRY(Descend({}));
    return std::move(partitions_);
  }

 private:
  Result<void> Descend(Partition partition) {
    const std::vector<Field>& keys = table_.definition.partition_keys;
    if (partition.values.size() == keys.size()) {
      SKEP_TRY(AddFiles(partition.path, partition.files));
      partitions_.push_back(std::move(partition));
      return {};
    }
    SKEP_ASSIGN(const auto entries,
                ListIfPresent(store_, JoinPath(table_.location, partition.path)));
    for (const FileInfo& entry : entries) {
      const auto segment = ParsePartitionSegment(entry.name);
      if (!entry.is_directory || !segment ||
          !EqualsIgnoreCase(segment->key, keys[partition.values.size()].name)) {
        continue;
      }
      Partition child{.path = JoinPath(partition.path, entry.name), .values = partition.values};
      child.values.push_back(segment->value);
      if (filter_.Admits(child.values)) SKEP_TRY(Descend(std::move(child)));
    }
    return {};
  }

  Result<void> AddFiles(const std::string& directory, std::vector<TableFile>& files) {
    SKEP_ASSIGN(const auto entries, ListIfPresent(store_, JoinPath(table_.location, directory)));
    for (const FileInfo& entry : entries) {
      // The suffix marks a file that `hdfs dfs -put` is still writing.
      if (IsHiddenName(entry.name) || entry.name.ends_with("._COPYING_")) continue;
      std::string path = JoinPath(directory, entry.name);
      if (entry.is_directory) {
        SKEP_TRY(AddFiles(path, files));
      } else {
        files.push_back({.path = std::move(path), .identity = entry.identity});
      }
    }
    return {};
  }

  Store& store_;
  const Table& table_;
  const PartitionFilter& filter_;
  std::vector<Partition> partitions_;
};

// The files to look past while `tip` is unfinished: the new ones until they are all in place, and
// the old ones from then on.
Result<std::set<std::string>> FilesInTransit(const Log& log, const Tip& tip) {
  std::set<std::string> paths;
  if (tip.head.phase == Phase::kDone) return paths;
  if (tip.head.phase == Phase::kVisible) {
    for (const TableFile& file : tip.entry.removed) paths.insert(file.path);
  } else if (tip.entry.abandons) {
    SKEP_ASSIGN(const Entry abandoned, log.ReadEntry(*tip.entry.reverts));
    for (const AddedFile& file : abandoned.added) paths.insert(file.path);
  } else if (!tip.entry.removed.empty()) {
    for (const AddedFile& file : tip.entry.added) paths.insert(file.path);
  }
  return paths;
}

// Whether files may have left the table since `before`.
Result<bool> RemovedSince(const Log& log, const Head& before) {
  SKEP_ASSIGN(const Head now, log.ReadHead());
  if (now == before) return false;
  const std::int64_t first = before.commit.number + (before.phase == Phase::kDone ? 1 : 0);
  bool removed = true;
  SKEP_TRY(log.Walk(now.commit, [&](const Entry& entry) {
    if (!entry.removed.empty() || entry.abandons) return false;
    removed = entry.id.number > first;
    return removed;
  }));
  return removed;
}

}  // namespace

Result<std::vector<Partition>> ListPartitions(Store& store, const Table& table,
                                              const PartitionFilter& filter) {
  return Lister(store, table, filter).Run();
}

Result<std::vector<Partition>> ListSnapshot(const Context& context, const Table& table,
                                            const PartitionFilter& filter) {
  if (!table.identity.OwnsLog()) return ListPartitions(*context.store, table, filter);
  constexpr int kAttempts = 20;
  const Log& log = *table.identity.log;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    SKEP_ASSIGN(const Tip tip, log.ReadTip());
    SKEP_ASSIGN(auto partitions, ListPartitions(*context.store, table, filter));
    SKEP_ASSIGN(const bool overlapped, RemovedSince(log, tip.head));
    if (overlapped) continue;
    SKEP_ASSIGN(const auto in_transit, FilesInTransit(log, tip));
    for (Partition& partition : partitions) {
      std::erase_if(partition.files,
                    [&](const auto& file) { return in_transit.contains(file.path); });
    }
    return partitions;
  }
  return Fail(ErrorCode::kConflict, "other writers kept replacing files of " + table.label(),
              "run the command again");
}

}  // namespace skep
