#include "skep/commit/retire.h"

#include <fmt/format.h>
#include <set>

#include "skep/base/text.h"
#include "skep/base/thread_pool.h"
#include "skep/commit/access.h"
#include "skep/commit/kept.h"
#include "skep/commit/left_behind.h"
#include "skep/commit/moves.h"
#include "skep/storage/concurrency.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

// False if another file has its name.
Result<bool> TakeOutUnchanged(const Log& log, const TableFile& file, const std::string& retired,
                              bool discard) {
  const std::string path = log.InTable(file.path);
  // Deleting takes a look of its own, which is enough where the log has the exact identity.
  if ((discard || !file.kept.empty()) && !log.copied && !file.identity.id.empty())
    return log.store->DeleteUnchanged(path, file.identity);
  SKEP_ASSIGN(const auto present, StatIfPresent(*log.store, path));
  if (!present) return true;
  const FileIdentity& found = present->identity;
  if (!log.IsSameFile(file.identity, found)) return false;
  return discard ? log.store->DeleteUnchanged(path, found)
                 : log.store->Retire(path, found, retired);
}

Result<void> TakeOut(const Log& log, const TableFile& file, const std::string& retired,
                     bool discard) {
  const std::string path = log.InTable(file.path);
  SKEP_ASSIGN(const bool same, TakeOutUnchanged(log, file, retired, discard));
  if (!same)
    log.notify(path + " stays in the table: another tool has written it since it was listed");
  return {};
}

// Another tool may have replaced a file between the look and the rename, ours or that of a
// publisher that then died.
Result<void> PutBackOthers(const Log& log, const Entry& entry, const std::string& retired) {
  SKEP_ASSIGN(const auto taken, ListIfPresent(*log.store, retired));
  for (const FileInfo& file : taken) {
    const auto index = static_cast<std::size_t>(ParseInteger(file.name).value_or(-1));
    if (index < entry.removed.size() &&
        !log.IsSameFile(entry.removed[index].identity, file.identity))
      SKEP_TRY(PutBack(log, JoinPath(retired, file.name), log.InTable(entry.removed[index].path)));
  }
  return {};
}

// Backups drop empty directories. Once the commit is done, this one must stay gone.
Result<void> RestoreRetiredDirectory(const Log& log, const Entry& entry) {
  SKEP_TRY(MakeRetiredDirectory(log, entry));
  SKEP_ASSIGN(const Head head, log.ReadHead());
  if (head == Head{.commit = entry.id, .phase = Phase::kVisible}) return {};
  return Fail(ErrorCode::kConflict, "another writer has finished the commit");
}

// A backup of the state directory keeps only the size.
bool HasChanged(const FileIdentity& listed, const FileIdentity& now) {
  return listed.id == now.id ? listed != now : listed.size != now.size;
}

bool IsMarked(const Entry& entry) { return entry.relocates || KeepsCopies(entry); }

}  // namespace

Result<std::optional<std::string>> FindChangedFile(const Log& log, const Entry& entry) {
  SKEP_ASSIGN(const Identities found, StatInTable(log, entry.removed, &TableFile::path));
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto& now = found[i];
    if (!now || !log.IsSameFile(entry.removed[i].identity, *now)) return entry.removed[i].path;
  }
  if (!entry.relocates) return std::nullopt;
  const KnownFiles known(log, entry);
  for (const PartitionMove& move : entry.partitions) {
    if (!move.switches()) continue;
    SKEP_ASSIGN(auto other, known.FindOther(move.from));
    if (other) return other;
  }
  return std::nullopt;
}

Result<void> MakeRetiredDirectory(const Log& log, const Entry& entry) {
  std::set<std::string> sources;
  for (const TableFile& file : entry.removed) {
    if (!file.left_behind) sources.insert(ParentOf(log.InTable(file.path)));
  }
  SKEP_ASSIGN(const auto gates, FindGates(log, sources));
  const std::string directory = log.RetiredDirectory(RetiredName(entry));
  SKEP_TRY(Tolerate(ErrorCode::kAlreadyExists, log.MakeDirectory(directory)));
  SKEP_TRY(ConfineDirectory(log, directory, gates));
  return log.store->SyncDirectory(log.RetiredDirectory());
}

Result<void> Retire(const Log& log, const Entry& entry, bool discard) {
  if (entry.removed.empty()) return {};
  if (log.copied) SKEP_TRY(RestoreRetiredDirectory(log, entry));
  if (discard || entry.retain == Duration(0)) {
    if (entry.relocates) SKEP_TRY(DeleteLeftBehind(log, entry));
  } else if (IsMarked(entry)) {
    SKEP_TRY(LeaveBehind(log, entry));
  }
  const std::string retired = log.RetiredDirectory(RetiredName(entry));
  auto taken_out = ParallelFor(
      entry.removed.size(), ConcurrencyWithoutSyncs(*log.store, log.directory),
      [&](std::size_t i) -> Result<void> {
        if (entry.removed[i].left_behind) return {};
        return TakeOut(log, entry.removed[i], JoinPath(retired, std::to_string(i)), discard);
      });
  SKEP_TRY(PutBackOthers(log, entry, retired));
  SKEP_TRY(std::move(taken_out));
  SKEP_TRY(SyncDirectories(log, {retired}));
  std::set<std::string> partitions;
  for (const TableFile& file : entry.removed) partitions.insert(ParentOf(log.InTable(file.path)));
  return SyncDirectories(log, partitions);
}

Result<void> KeepEmptiedPartitions(const Log& log, const Entry& entry) {
  std::set<std::string> emptied;
  for (const TableFile& file : entry.removed) {
    if (!file.left_behind) emptied.insert(ParentOf(log.InTable(file.path)));
  }
  for (const StagedFile& file : entry.added) emptied.erase(ParentOf(log.InTable(file.path)));
  for (const std::string& dropped :
       DirectoriesOf(log, entry, entry.dropped_partitions, &PartitionMove::from))
    emptied.erase(log.InTable(dropped));
  for (const std::string& directory : emptied) SKEP_TRY(log.store->KeepDirectory(directory));
  return {};
}

Result<void> DeleteAbsorbed(const Log& log, const Entry& entry) {
  SKEP_TRY(ParallelFor(entry.absorbed.size(), log.store->concurrency(),
                       [&](std::size_t i) -> Result<void> {
                         const TableFile& file = entry.absorbed[i];
                         const auto deleted = log.store->DeleteUnchanged(file.path, file.identity);
                         if (deleted) return {};
                         // Whoever finishes the commit may have no rights in another user's
                         // directory.
                         if (deleted.Is(ErrorCode::kDenied)) log.notify(deleted.error().message);
                         return Tolerate(ErrorCode::kDenied, Failure(deleted.error()));
                       }));
  std::set<std::string> directories;
  for (const TableFile& file : entry.absorbed) directories.insert(ParentOf(file.path));
  return Tolerate(ErrorCode::kDenied, SyncDirectories(log, directories));
}

Result<std::vector<RetiredFile>> ListRetired(const Log& log, const Entry& entry) {
  const std::string directory = log.RetiredDirectory(RetiredName(entry));
  SKEP_ASSIGN(const auto files, ListIfPresent(*log.store, directory));
  std::vector<RetiredFile> named;
  for (const FileInfo& file : files) {
    const auto index = static_cast<std::size_t>(ParseInteger(file.name).value_or(-1));
    if (index < entry.removed.size() && !HasChanged(entry.removed[index].identity, file.identity)) {
      named.push_back(
          {.index = index, .path = JoinPath(directory, file.name), .identity = file.identity});
    }
  }
  SKEP_ASSIGN(const bool left,
              IsMarked(entry) ? HasLeftBehind(log, RetiredName(entry)) : Result<bool>(false));
  if (!left) return named;
  SKEP_ASSIGN(const auto waiting, ListLeftBehind(log, entry));
  named.append_range(waiting);
  SKEP_ASSIGN(const auto kept, ListKept(log, entry));
  named.append_range(kept);
  return named;
}

Result<bool> ReportChangedRetired(const Log& log, const Entry& entry) {
  const std::string directory = log.RetiredDirectory(RetiredName(entry));
  SKEP_ASSIGN(const auto files, ListIfPresent(*log.store, directory));
  bool found = false;
  for (const FileInfo& file : files) {
    const auto index = static_cast<std::size_t>(ParseInteger(file.name).value_or(-1));
    if (index >= entry.removed.size() || !HasChanged(entry.removed[index].identity, file.identity))
      continue;
    found = true;
    log.notify(fmt::format(
        "warning: {} was written to after commit {} had replaced it with {}, and is kept as {}; "
        "append the rows that the table lacks, and delete it",
        entry.removed[index].path, entry.id.number,
        Count(entry.removed[index].identity.size, "byte"), JoinPath(directory, file.name)));
  }
  return found;
}

Result<void> DeleteRetired(const Log& log, const Entry& entry) {
  SKEP_ASSIGN(const bool left,
              IsMarked(entry) ? HasLeftBehind(log, RetiredName(entry)) : Result<bool>(false));
  if (left && KeepsCopies(entry))
    SKEP_TRY(DeleteTree(*log.store, log.StagingDirectory(entry.id.txn)));
  if (left) {
    SKEP_TRY(entry.relocates ? DeleteLeftBehind(log, entry) : ForgetLeftBehind(log, entry));
  }
  SKEP_ASSIGN(const auto files, ListRetired(log, entry));
  SKEP_TRY(ParallelFor(files.size(), log.store->concurrency(), [&](std::size_t i) -> Result<void> {
    if (entry.removed[files[i].index].left_behind) return {};
    return Tolerate(ErrorCode::kNotFound, log.store->Delete(files[i].path));
  }));
  const auto deleted = log.store->DeleteDirectory(log.RetiredDirectory(RetiredName(entry)));
  if (!deleted.Is(ErrorCode::kAlreadyExists)) return Tolerate(ErrorCode::kNotFound, deleted);
  SKEP_TRY(ReportChangedRetired(log, entry));
  return {};
}

}  // namespace skep
