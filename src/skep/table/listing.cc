#include "skep/table/listing.h"

#include <set>

#include "skep/base/text.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

class Lister {
 public:
  Lister(Store& store, const Table& table, const PartitionChoice& choice)
      : store_(store), table_(table), choice_(choice) {}

  Result<std::vector<Partition>> Run() && {
    SKEP_TRY(store_.Stat(table_.location));
    SKEP_TRY(Descend({}));
    return std::move(partitions_);
  }

 private:
  Result<void> Descend(Partition partition) {
    const std::vector<Field>& keys = table_.definition.partition_keys;
    if (partition.values.size() == keys.size()) {
      SKEP_TRY(AddFiles(partition.path, partition));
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
      if (choice_(child.values)) SKEP_TRY(Descend(std::move(child)));
    }
    return {};
  }

  Result<void> AddFiles(const std::string& directory, Partition& partition) {
    const std::string whole = JoinPath(table_.location, directory);
    SKEP_ASSIGN(const auto entries, ListIfPresent(store_, whole));
    for (const FileInfo& entry : entries) {
      if (entry.name == kMarkerName && !directory.empty()) {
        return Fail(ErrorCode::kRefused, whole + " is a table of its own, inside " + table_.label(),
                    "move it out, or delete its " + entry.name + " to make it part of this one");
      }
      TableFile file{.path = JoinPath(directory, entry.name), .identity = entry.identity};
      if (IsHiddenName(entry.name)) {
        if (!entry.is_directory && (entry.name.ends_with(".crc") || entry.name == "_SUCCESS")) {
          partition.sidecars.push_back(std::move(file));
        }
      } else if (entry.is_directory) {
        SKEP_TRY(AddFiles(file.path, partition));
        partition.subdirectories.push_back(std::move(file.path));
      } else if (!entry.name.ends_with("._COPYING_")) {  // `hdfs dfs -put` is still writing those.
        partition.files.push_back(std::move(file));
      }
    }
    return {};
  }

  Store& store_;
  const Table& table_;
  const PartitionChoice& choice_;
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

bool IsYounger(const TableFile& file, Duration min_age, Time now) {
  const Time modified(
      std::chrono::floor<Duration>(std::chrono::nanoseconds(file.identity.modified_ns)));
  return min_age > Duration(0) && modified > now - min_age;
}

Result<void> CheckNotLinked(Store& store, const std::string& path) {
  SKEP_ASSIGN(const std::string target, store.Canonical(path));
  if (target == path) return {};
  return Fail(ErrorCode::kRefused, path + " leads through a link to " + target,
              "remove the link, or put what it leads to in its place");
}

std::string ChecksumPath(const std::string& path) {
  return JoinPath(ParentOf(path), "." + std::string(NameOf(path)) + ".crc");
}

std::vector<TableFile> ChecksumsOf(const Partition& partition, std::span<const TableFile> files) {
  if (partition.sidecars.empty()) return {};
  std::set<std::string> paths;
  for (const TableFile& file : files) paths.insert(ChecksumPath(file.path));
  std::vector<TableFile> checksums;
  for (const TableFile& sidecar : partition.sidecars) {
    if (paths.contains(sidecar.path)) checksums.push_back(sidecar);
  }
  return checksums;
}

Result<std::vector<Partition>> ListPartitions(Store& store, const Table& table,
                                              const PartitionChoice& choice) {
  return Lister(store, table, choice).Run();
}

Result<std::vector<Partition>> ListSnapshot(const Context& context, const Table& table,
                                            const PartitionFilter& filter) {
  const auto choice = [&](std::span<const PartitionValue> values) { return filter.Admits(values); };
  if (!table.identity.OwnsLog()) return ListPartitions(*context.store, table, choice);
  constexpr int kAttempts = 20;
  const Log& log = *table.identity.log;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    SKEP_ASSIGN(const Tip tip, log.ReadTip());
    SKEP_ASSIGN(auto partitions, ListPartitions(*context.store, table, choice));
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
