#include "skep/ops/repair.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "skep/commit/left_behind.h"
#include "skep/ops/internal/pending_commit.h"
#include "skep/ops/internal/summary.h"
#include "skep/ops/internal/write_setup.h"
#include "skep/schema/sort_key.h"
#include "skep/storage/files.h"
#include "skep/table/listing.h"

namespace skep {
namespace {

// The partitions whose usual directories hold files that a relocation has replaced.
Result<std::set<std::string>> FindLeftBehind(const Log* log) {
  std::set<std::string> names;
  if (log == nullptr) return names;
  SKEP_ASSIGN(const auto retired, ListIfPresent(*log->store, log->RetiredDirectory()));
  for (const FileInfo& directory : retired) {
    const auto id = CommitId::Parse(directory.name);
    SKEP_ASSIGN(const bool left, HasLeftBehind(*log, directory.name));
    if (!id || !left) continue;
    SKEP_ASSIGN(const Entry entry, log->ReadEntry(*id));
    for (const PartitionMove& move : entry.partitions) {
      if (move.from == log->InTable(move.name)) names.insert(move.name);
    }
  }
  return names;
}

// Readers of the whole table would fail on a value that is not of its key's type.
bool IsProperName(const std::string& name, const std::vector<Field>& keys) {
  const std::vector<PartitionValue> values = ValuesOf(name, keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (values[i] && !SortKey(keys[i].type.kind, *values[i])) return false;
  }
  return name == PartitionPath(keys, values);
}

Result<RepairSummary> Run(const Context& context, const RepairOptions& options) {
  SKEP_ASSIGN(Table table, FindTable(context, options.table));
  if (!table.registry || table.registry->depth() == 0) return RepairSummary();
  SKEP_TRY(PrepareTable(context, table, /*not_bucketed=*/true));
  PendingCommit commit(
      context, table,
      context.dry_run && table.identity.OwnsLog() ? table.identity.log : std::nullopt);
  const auto plan = [&](const Entry&, Entry& next) -> Result<bool> {
    SKEP_ASSIGN(const auto registered, ChooseNames(table, [](auto) { return true; }));
    if (options.add) {
      SKEP_ASSIGN(std::set<std::string> known, FindLeftBehind(commit.log()));
      known.insert_range(registered);
      SKEP_ASSIGN(const auto directories, ListPartitionDirectories(*context.store, table));
      for (const std::string& name : directories) {
        if (known.contains(name)) continue;
        if (IsProperName(name, table.definition.partition_keys)) {
          next.created_partitions.push_back(name);
        } else {
          context.notify(fmt::format(
              "warning: passed over {}, which is not named as a partition of {} would be",
              JoinPath(table.location, name), table.label()));
        }
      }
    }
    if (options.drop) {
      SKEP_ASSIGN(const auto partitions, table.registry->Find(registered));
      for (const auto& [name, partition] : partitions) {
        if (partition.obstacle.empty() &&
            context.store->Stat(partition.location).Is(ErrorCode::kNotFound))
          next.dropped_partitions.push_back(name);
      }
    }
    return !next.created_partitions.empty() || !next.dropped_partitions.empty();
  };
  SKEP_ASSIGN(const auto entry, commit.Commit(operation::kRepair, plan));
  if (!entry) return RepairSummary();
  return RepairSummary{.partitions_added = std::ssize(entry->created_partitions),
                       .partitions_dropped = std::ssize(entry->dropped_partitions)};
}

}  // namespace

Result<RepairSummary> Repair(const Context& context, const RepairOptions& options) {
  return WithState(Run(context, options), "no partition was added or dropped");
}

}  // namespace skep
