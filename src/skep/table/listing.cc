#include "skep/table/listing.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/base/thread_pool.h"
#include "skep/commit/guard.h"
#include "skep/commit/moves.h"
#include "skep/commit/placement.h"
#include "skep/commit/publish.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/leftovers.h"
#include "skep/table/stray_guards.h"

namespace skep {
namespace {

// Calls `visit` with each partition that has a directory, without its files, and with the time of
// that directory.
Result<void> WalkDirectories(Store& store, const Table& table, const PartitionChoice& choice,
                             const std::function<void(Partition, std::int64_t)>& visit,
                             Partition partition = {}, std::int64_t modified_ns = 0) {
  const std::vector<Field>& keys = table.definition.partition_keys;
  if (partition.values.size() == keys.size()) {
    visit(std::move(partition), modified_ns);
    return {};
  }
  const std::string directory = JoinPath(table.location, partition.path);
  SKEP_ASSIGN(const auto entries, ListIfPresent(store, directory));
  for (const FileInfo& entry : entries) {
    const auto segment = ParsePartitionSegment(entry.name);
    if (!entry.is_directory || !segment ||
        !EqualsIgnoreCase(segment->key, keys[partition.values.size()].name)) {
      continue;
    }
    SKEP_ASSIGN(const bool is_staging, IsDataxStaging(store, directory, entry));
    if (is_staging) continue;
    Partition child{.path = JoinPath(partition.path, entry.name), .values = partition.values};
    child.values.push_back(segment->value);
    if (!choice(child.values)) continue;
    SKEP_TRY(
        WalkDirectories(store, table, choice, visit, std::move(child), entry.identity.modified_ns));
  }
  return {};
}

// `below` is a sub-directory of the partition, or empty.
Result<void> AddFiles(Store& store, const Table& table, Partition& partition,
                      const std::string& below = {}) {
  const std::string folder = JoinPath(partition.path, below);
  const std::string directory =
      partition.elsewhere.empty() ? folder : JoinPath(partition.elsewhere, below);
  const std::string whole = JoinPath(table.location, directory);
  SKEP_ASSIGN(const auto entries, ListIfPresent(store, whole));
  for (const FileInfo& entry : entries) {
    partition.may_have_links = partition.may_have_links || entry.may_be_link;
    if (entry.name == kMarkerName && !directory.empty()) {
      return Fail(ErrorCode::kRefused, whole + " is a table of its own, inside " + table.label(),
                  "move it out, or delete its " + entry.name + " to make it part of this one");
    }
    TableFile file{.path = JoinPath(directory, entry.name), .identity = entry.identity};
    if (!partition.elsewhere.empty()) file.folder = folder;
    if (IsHiddenName(entry.name)) {
      if (!entry.is_directory &&
          (entry.name.ends_with(".crc") || entry.name == "_SUCCESS" || entry.name == "_metadata")) {
        partition.sidecars.push_back(std::move(file));
      }
    } else if (entry.is_directory) {
      SKEP_TRY(AddFiles(store, table, partition, JoinPath(below, entry.name)));
      partition.subdirectories.push_back(JoinPath(folder, entry.name));
    } else if (IsGuardName(entry.name)) {
      partition.guards.push_back(std::move(file));
    } else if (IsDataName(entry.name)) {
      partition.files.push_back(std::move(file));
    }
  }
  return {};
}

Result<std::vector<Partition>> WithFiles(Store& store, const Table& table,
                                         std::vector<Partition> partitions) {
  SKEP_TRY(ParallelFor(partitions.size(), store.concurrency(),
                       [&](std::size_t i) { return AddFiles(store, table, partitions[i]); }));
  return partitions;
}

Result<std::vector<Partition>> ListRegistered(Store& store, const Table& table,
                                              const RegisteredPartitions& registered) {
  std::vector<Partition> partitions;
  for (const auto& [name, found] : registered) {
    SKEP_TRY(CheckPartition(name, found));
    Partition& partition = partitions.emplace_back(name, ValuesOf(name, table.metastore->depth()));
    if (found.location != JoinPath(table.location, name)) partition.elsewhere = found.location;
    partition.own = found.own;
    partition.has_other_buckets = found.has_other_buckets;
  }
  return WithFiles(store, table, std::move(partitions));
}

// While `tip` is unfinished, the metastore may have any mix of its old and new locations.
Result<std::vector<Partition>> ListAt(Store& store, const Table& table,
                                      const PartitionChoice& choice, const Tip& tip) {
  if (!table.metastore || tip.head.phase == Phase::kDone)
    return ListPartitions(store, table, choice);
  SKEP_ASSIGN(const auto names, ChooseNames(table, choice));
  SKEP_ASSIGN(RegisteredPartitions registered, table.metastore->Find(names));
  const bool is_new = tip.head.phase == Phase::kVisible || tip.entry.abandons;
  for (const PartitionMove& move : tip.entry.partitions) {
    const auto found = registered.find(move.name);
    if (found == registered.end() || move.from == move.to) continue;
    found->second.location = is_new ? move.to : move.from;
    if (found->second.location.empty()) registered.erase(found);
  }
  return ListRegistered(store, table, registered);
}

// The files to look past while `tip` is unfinished: the new ones until they are all in place, and
// the old ones from then on.
Result<std::set<std::string>> FilesInTransit(const Log& log, const Tip& tip) {
  std::set<std::string> paths;
  SKEP_ASSIGN(const bool is_out_of_step, IsOutOfStep(log, tip));
  if (tip.head.phase == Phase::kDone || is_out_of_step) return paths;
  if (tip.head.phase == Phase::kVisible) {
    for (const TableFile& file : tip.entry.removed) paths.insert(file.path);
  } else if (tip.entry.abandons) {
    SKEP_ASSIGN(const Entry abandoned, log.ReadEntry(*tip.entry.reverts));
    for (const StagedFile& file : abandoned.added) paths.insert(file.path);
  } else if (!tip.entry.removed.empty()) {
    for (const StagedFile& file : tip.entry.added) paths.insert(file.path);
  }
  return paths;
}

// Whether files may have left the table since `before`.
Result<bool> RemovedSince(const Log& log, const Head& before) {
  SKEP_ASSIGN(const Head now, log.ReadHead());
  if (now == before) return false;
  const std::int64_t first = before.commit.number + (before.phase == Phase::kDone ? 1 : 0);
  bool removed = true;
  SKEP_TRY(log.Walk(now.commit, AtGap::kStop, [&](const Entry& entry) {
    if (!entry.removed.empty() || entry.abandons) return false;
    removed = entry.id.number > first;
    return removed;
  }));
  return removed;
}

Result<void> CheckNotBorrowed(const Context& context, const Table& table,
                              const Partition& partition) {
  const std::string& location = partition.elsewhere;
  if (location.empty()) return {};
  if (const std::string maker = OwnerOfRelocated(location); !maker.empty()) {
    if (maker == table.location) return {};
    // The table may have been renamed since.
    const TableState recorded =
        table.identity.OwnsLog() ? table.identity.tip->entry.table : TableState();
    if (maker == recorded.location || std::ranges::contains(recorded.former_locations, maker) ||
        context.store->Stat(JoinPath(maker, kMarkerName)).Is(ErrorCode::kNotFound))
      return {};
  }
  std::string owner = "another table";
  if (IsWithin(location, table.location)) {
    owner = location.substr(std::min(table.location.size() + 1, location.size()));
    const std::size_t keys = table.definition.partition_keys.size();
    if (const auto values = ValuesOf(owner, keys);
        values.size() < keys || values == partition.values)
      return {};
    SKEP_ASSIGN(auto others,
                table.metastore->Find(std::vector{table.metastore->PartitionOf(owner)}));
    if (others.empty() || !IsWithin(location, others.begin()->second.location)) return {};
    owner = "the partition " + others.begin()->first;
  } else if (CheckNotInsideTable(context, location)) {
    return {};
  }
  return Fail(ErrorCode::kRefused,
              fmt::format("the partition {} lies at {}, which belongs to {}", partition.path,
                          location, owner),
              "give the partition a directory of its own");
}

}  // namespace

std::int64_t Partition::bytes() const {
  std::int64_t total = 0;
  for (const TableFile& file : files) total += file.identity.size;
  return total;
}

std::string Partition::DirectoryIn(const std::string& table_location) const {
  return JoinPath(table_location, elsewhere.empty() ? path : elsewhere);
}

bool IsYounger(const TableFile& file, Duration min_age, Time now) {
  return min_age > Duration(0) && TimeOf(file.identity) > now - min_age;
}

Result<void> CheckNotLinked(Store& store, const std::string& path) {
  SKEP_ASSIGN(const std::string target, store.Canonical(path));
  if (target == path) return {};
  return Fail(ErrorCode::kRefused, path + " leads through a link to " + target,
              "remove the link, or put what it leads to in its place");
}

Result<void> CheckOwnDirectories(const Context& context, const Table& table,
                                 std::span<const Partition> partitions) {
  std::map<std::string, const Partition*> owners;
  for (const Partition& partition : partitions) {
    SKEP_TRY(CheckNotBorrowed(context, table, partition));
    const auto [owner, is_new] = owners.emplace(partition.DirectoryIn(table.location), &partition);
    if (is_new) continue;
    return Fail(ErrorCode::kRefused,
                fmt::format("the partition {} shares its location with {}", partition.path,
                            owner->second->path),
                "give each partition a directory of its own");
  }
  return {};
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

PartitionChoice ChooseByName(const Table& table, std::span<const std::string> names) {
  std::set<std::vector<PartitionValue>> beginnings = {{}};
  for (const std::string& name : names) {
    auto values = ValuesOf(name, table.definition.partition_keys.size());
    for (; !values.empty(); values.pop_back()) beginnings.insert(values);
  }
  return [beginnings = std::move(beginnings)](std::span<const PartitionValue> values) {
    return beginnings.contains({values.begin(), values.end()});
  };
}

Result<std::vector<Partition>> ListPartitions(Store& store, const Table& table,
                                              const PartitionChoice& choice) {
  if (table.metastore) {
    SKEP_ASSIGN(const auto names, ChooseNames(table, choice));
    return ListNamed(store, table, names);
  }
  SKEP_TRY(store.Stat(table.location));
  std::vector<Partition> partitions;
  SKEP_TRY(WalkDirectories(store, table, choice, [&](Partition partition, std::int64_t) {
    partitions.push_back(std::move(partition));
  }));
  return WithFiles(store, table, std::move(partitions));
}

Result<std::vector<Partition>> ListNamed(Store& store, const Table& table,
                                         std::span<const std::string> names, bool unregistered) {
  SKEP_ASSIGN(RegisteredPartitions registered, table.metastore->Find(names));
  std::set<std::string> strays;
  std::optional<std::set<std::string>> taken;
  for (const std::string& name : names) {
    if (!unregistered || registered.contains(name)) continue;
    const std::string usual = JoinPath(table.location, name);
    SKEP_ASSIGN(const auto directory, StatIfPresent(store, usual));
    if (!directory) continue;
    if (!taken) {
      SKEP_ASSIGN(taken, table.metastore->AllLocations());
    }
    if (taken->contains(usual)) continue;
    registered[name].location = usual;
    strays.insert(name);
  }
  SKEP_ASSIGN(auto partitions, ListRegistered(store, table, registered));
  for (Partition& partition : partitions) partition.registered = !strays.contains(partition.path);
  return partitions;
}

Result<std::vector<std::string>> ChooseNames(const Table& table, const PartitionChoice& choice) {
  const std::vector<Field>& keys = table.definition.partition_keys;
  SKEP_ASSIGN(const auto all, table.metastore->ListNames());
  std::vector<std::string> names;
  for (const std::string& name : all) {
    const std::vector<PartitionValue> values = ValuesOf(name, keys.size());
    if (values.size() == keys.size() && (keys.empty() || choice(values)))
      names.push_back(PartitionPath(keys, values));
  }
  return names;
}

Result<std::vector<std::string>> ListPartitionDirectories(Store& store, const Table& table) {
  std::vector<std::string> names;
  SKEP_TRY(WalkDirectories(store, table, EveryPartition, [&](Partition partition, std::int64_t) {
    names.push_back(std::move(partition.path));
  }));
  return names;
}

Result<std::map<std::string, std::int64_t>> DatePartitionDirectories(Store& store,
                                                                     const Table& table) {
  std::map<std::string, std::int64_t> times;
  if (!store.DatesDirectory(table.location)) return times;
  SKEP_ASSIGN(const auto own, StatIfPresent(store, table.location));
  if (!own) return times;
  const auto note = [&](const Partition& partition, std::int64_t modified_ns) {
    times[partition.path] = modified_ns;
  };
  SKEP_TRY(WalkDirectories(store, table, EveryPartition, note, {}, own->identity.modified_ns));
  return times;
}

Result<std::vector<std::string>> ListPartitionNames(Store& store, const Table& table) {
  if (!table.metastore) return ListPartitionDirectories(store, table);
  SKEP_ASSIGN(auto names, ChooseNames(table, EveryPartition));
  std::ranges::sort(names);
  return names;
}

std::vector<PartitionValue> ValuesOf(std::string_view folder, std::size_t keys) {
  std::vector<PartitionValue> values;
  for (const std::string_view name : Split(folder, '/')) {
    const auto segment = ParsePartitionSegment(name);
    if (!segment || values.size() == keys) break;
    values.push_back(segment->value);
  }
  return values;
}

Result<std::vector<Partition>> ListSnapshot(const Context& context, const Table& table,
                                            const PartitionFilter& filter) {
  return ListSnapshot(context, table, [&](std::span<const PartitionValue> values) {
    return filter.Admits(values);
  });
}

Result<std::vector<Partition>> ListSnapshot(const Context& context, const Table& table,
                                            const PartitionChoice& choice) {
  SKEP_ASSIGN(auto partitions, ListByLog(context, table, choice));
  SKEP_TRY(CheckNoStrayGuard(context, table, partitions));
  return partitions;
}

void WarnIfUnfinished(const Context& context, const Table& table) {
  if (!table.identity.OwnsLog() || table.identity.tip->head.phase == Phase::kDone) return;
  context.notify(fmt::format(
      "warning: commit {} of {} is unfinished; if its writer has died, run `skep recover {}`",
      table.identity.tip->head.commit.number, table.label(), ShellWord(table.label())));
}

Result<std::vector<Partition>> ListByLog(const Context& context, const Table& table,
                                         const PartitionChoice& choice) {
  Identity identity = table.identity;
  if (!identity.OwnsLog()) {
    SKEP_ASSIGN(auto partitions, ListPartitions(*context.store, table, choice));
    // The table's first commit may have begun meanwhile.
    SKEP_ASSIGN(identity, Identify(context, table.location));
    if (!identity.OwnsLog()) return partitions;
  }
  constexpr int kAttempts = 20;
  const Log& log = *identity.log;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    SKEP_ASSIGN(const Tip tip, log.ReadTip());
    SKEP_ASSIGN(auto partitions, ListAt(*context.store, table, choice, tip));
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
