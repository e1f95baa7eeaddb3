#include "skep/table/stray_guards.h"

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/base/thread_pool.h"
#include "skep/commit/guard.h"
#include "skep/commit/publish.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/identity.h"

namespace skep {
namespace {

// The old or the new files of a commit.
struct FileSet {
  std::vector<TableFile> present;
  // Whole paths.
  std::string missing;  // Of one that is gone or has another size.
  std::string changed;  // Of one that has another size.
};

Result<void> LookFor(const Context& context, const Table& table, const TableFile& guard,
                     const std::map<std::string, std::int64_t>& sizes, FileSet& set) {
  SKEP_ASSIGN(const auto entries,
              context.store->List(ParentOf(JoinPath(table.location, guard.path))));
  for (const auto& [name, size] : sizes) {
    const std::string path = JoinPath(ParentOf(guard.path), name);
    const auto found = std::ranges::lower_bound(entries, name, {}, &FileInfo::name);
    const bool is_there = found != entries.end() && found->name == name;
    if (is_there && found->identity.size == size) {
      set.present.push_back({.path = path, .identity = found->identity, .folder = guard.folder});
    } else {
      set.missing = JoinPath(table.location, path);
      if (is_there) set.changed = set.missing;
    }
  }
  return {};
}

// All guards stand before the first new file arrives, and no old file leaves before the last has.
Result<Settlement> Decide(const Context& context, const Table& table,
                          std::vector<TableFile> guards) {
  FileSet old_files;
  FileSet new_files;
  for (const TableFile& guard : guards) {
    SKEP_ASSIGN(const GuardedFiles listed,
                ReadGuard(*context.store, JoinPath(table.location, guard.path)));
    SKEP_TRY(LookFor(context, table, guard, listed.old_files, old_files));
    SKEP_TRY(LookFor(context, table, guard, listed.new_files, new_files));
  }
  if (!old_files.missing.empty() && !new_files.missing.empty()) {
    return Fail(ErrorCode::kRefused,
                fmt::format("{} holds neither all old nor all new files of a commit: {} and {} are "
                            "gone or have changed",
                            table.label(), old_files.missing, new_files.missing),
                "bring one of the two sets back, from the original or a backup; the guard " +
                    JoinPath(table.location, guards.front().path) + " lists them");
  }
  // Guards that list no old file may be the last to be lifted.
  const bool keeps_old =
      old_files.missing.empty() && (!old_files.present.empty() || !new_files.missing.empty());
  FileSet& leaving = keeps_old ? new_files : old_files;
  if (!leaving.changed.empty()) {
    return Fail(
        ErrorCode::kRefused,
        fmt::format("{} is among the {} files of an interrupted commit, which have to leave, "
                    "but it has changed since",
                    leaving.changed, keeps_old ? "new" : "old"),
        "delete it if it is only part of a copy; rename it if its rows are to stay");
  }
  return Settlement{
      .guards = std::move(guards), .keeps_old = keeps_old, .leaving = std::move(leaving.present)};
}

// Wherever the table has files, whether readers by name look there or not.
Result<std::vector<TableFile>> ListGuards(Store& store, const Table& table) {
  constexpr int kMostLevels = 32;
  std::vector<TableFile> directories = {{}};
  if (table.metastore) {
    SKEP_ASSIGN(const auto names, ChooseNames(table, EveryPartition));
    SKEP_ASSIGN(const auto registered, table.metastore->Find(names));
    for (const auto& [name, partition] : registered) {
      if (!IsWithin(partition.location, table.location) && partition.obstacle.empty())
        directories.push_back({.path = partition.location, .folder = name});
    }
  }
  std::vector<TableFile> guards;
  for (int level = 0; level < kMostLevels && !directories.empty(); ++level) {
    std::vector<std::vector<FileInfo>> listings(directories.size());
    SKEP_TRY(ParallelFor(listings.size(), store.concurrency(), [&](std::size_t i) -> Result<void> {
      auto entries = ListIfPresent(store, JoinPath(table.location, directories[i].path));
      if (!entries) return Tolerate(ErrorCode::kDenied, Failure(entries.error()));
      listings[i] = *std::move(entries);
      std::erase_if(listings[i], [](const FileInfo& entry) {
        return entry.is_directory ? IsHiddenName(entry.name) : !IsGuardName(entry.name);
      });
      return {};
    }));
    std::vector<TableFile> below;
    for (const auto& [directory, entries] : std::views::zip(directories, listings)) {
      for (const FileInfo& entry : entries) {
        TableFile found{.path = JoinPath(directory.path, entry.name),
                        .identity = entry.identity,
                        .folder = directory.folder};
        if (entry.is_directory && IsWhole(found.path))
          found.folder = JoinPath(found.folder, entry.name);
        (entry.is_directory ? below : guards).push_back(std::move(found));
      }
    }
    directories = std::move(below);
  }
  return guards;
}

}  // namespace

Result<std::vector<TableFile>> FindStrayGuards(const Context& context, const Table& table,
                                               std::span<const Partition> partitions) {
  std::vector<TableFile> guards;
  for (const Partition& partition : partitions) guards.append_range(partition.guards);
  if (guards.empty()) return guards;

  // In this order: a commit is done only after its guards are gone.
  SKEP_ASSIGN(const Identity now, Identify(context, table.location));
  std::string publishing;
  if (now.OwnsLog() && now.tip->head.phase != Phase::kDone) {
    const Entry& entry = now.tip->entry;
    SKEP_ASSIGN(const bool is_out_of_step, IsOutOfStep(*now.log, *now.tip));
    if (!is_out_of_step) publishing = (entry.abandons ? *entry.reverts : entry.id).txn;
  }
  std::vector<TableFile> strays;
  for (TableFile& guard : guards) {
    if (TransactionOfGuard(NameOf(guard.path)) == publishing) continue;
    SKEP_ASSIGN(const auto found,
                StatIfPresent(*context.store, JoinPath(table.location, guard.path)));
    if (found) strays.push_back(std::move(guard));
  }
  return strays;
}

Result<void> CheckNoStrayGuard(const Context& context, const Table& table,
                               std::span<const Partition> partitions) {
  SKEP_ASSIGN(const auto strays, FindStrayGuards(context, table, partitions));
  if (strays.empty()) return {};
  return Failure(
      Error{.code = ErrorCode::kRefused,
            .message = table.label() +
                       " holds part of a commit that its log does not know, as after a copy or a "
                       "restore, so it may have old and new rows together",
            .at = JoinPath(table.location, strays.front().path),
            .hint = "run `skep recover " + ShellWord(table.label()) + "`"});
}

Result<std::vector<Settlement>> PlanSettlements(const Context& context, const Table& table) {
  SKEP_ASSIGN(const auto guards, ListGuards(*context.store, table));
  SKEP_ASSIGN(auto strays,
              FindStrayGuards(context, table, std::vector<Partition>{{.guards = guards}}));
  std::map<std::string, std::vector<TableFile>> by_transaction;
  for (TableFile& guard : strays)
    by_transaction[std::string(TransactionOfGuard(NameOf(guard.path)))].push_back(std::move(guard));
  std::vector<Settlement> settlements;
  for (auto& own : by_transaction | std::views::values) {
    SKEP_ASSIGN(settlements.emplace_back(), Decide(context, table, std::move(own)));
  }
  return settlements;
}

bool NeedsRecovery(const Context& context, const Table& table) {
  if (table.identity.tip && table.identity.tip->head.phase != Phase::kDone) return true;
  const auto partitions = ListByLog(context, table, EveryPartition);
  if (!partitions) return false;
  const auto strays = FindStrayGuards(context, table, *partitions);
  return strays && !strays->empty();
}

}  // namespace skep
