#include "skep/commit/retire.h"

#include <set>

#include "skep/base/text.h"
#include "skep/base/thread_pool.h"
#include "skep/commit/left_behind.h"
#include "skep/commit/moves.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

Result<void> RetireFile(const Log& log, const TableFile& file, const std::string& retired,
                        bool discard) {
  const std::string path = log.InTable(file.path);
  SKEP_ASSIGN(const auto found, StatIfPresent(*log.store, path));
  if (found && !log.IsSameFile(file.identity, found->identity)) {
    log.notify(path + " stays in the table: another tool has written it since it was listed");
  } else if (found && discard) {
    return Tolerate(ErrorCode::kNotFound, log.store->Delete(path));
  } else if (found) {
    if (auto renamed = log.store->Rename(path, retired); !renamed) {
      SKEP_ASSIGN(const auto left, StatIfPresent(*log.store, path));
      if (left && left->identity == found->identity) return renamed;
    }
  }
  // Another tool may have replaced the file between the look and the rename, ours or that of a
  // publisher that then died.
  SKEP_ASSIGN(const auto taken, StatIfPresent(*log.store, retired));
  if (taken && !log.IsSameFile(file.identity, taken->identity)) return PutBack(log, retired, path);
  return {};
}

}  // namespace

Result<std::optional<std::string>> FindChangedFile(const Log& log, const Entry& entry) {
  for (const TableFile& file : entry.removed) {
    SKEP_ASSIGN(const auto found, StatIfPresent(*log.store, log.InTable(file.path)));
    if (!found || !log.IsSameFile(file.identity, found->identity)) return file.path;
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

Result<void> Retire(const Log& log, const Entry& entry, bool discard) {
  if (entry.removed.empty()) return {};
  if (entry.relocates) {
    SKEP_TRY(discard || entry.retain == Duration(0)
                 ? DeleteLeftBehind(log, entry, /*just_switched=*/true)
                 : LeaveBehind(log, entry));
  }
  const std::string retired = log.RetiredDirectory(RetiredName(entry));
  SKEP_TRY(ParallelFor(
      entry.removed.size(), log.store->concurrency(), [&](std::size_t i) -> Result<void> {
        if (entry.removed[i].left_behind) return {};
        return RetireFile(log, entry.removed[i], JoinPath(retired, std::to_string(i)), discard);
      }));
  SKEP_TRY(SyncDirectories(log, {retired}));
  std::set<std::string> partitions;
  for (const TableFile& file : entry.removed) partitions.insert(ParentOf(log.InTable(file.path)));
  return SyncDirectories(log, partitions);
}

Result<void> DeleteAbsorbed(const Log& log, const Entry& entry) {
  SKEP_TRY(ParallelFor(
      entry.absorbed.size(), log.store->concurrency(), [&](std::size_t i) -> Result<void> {
        const TableFile& file = entry.absorbed[i];
        SKEP_ASSIGN(const auto found, StatIfPresent(*log.store, file.path));
        if (!found || found->identity != file.identity) return {};
        const auto deleted = Tolerate(ErrorCode::kNotFound, log.store->Delete(file.path));
        // Whoever finishes the commit may have no rights in another user's directory.
        if (deleted.Is(ErrorCode::kDenied)) log.notify(deleted.error().message);
        return Tolerate(ErrorCode::kDenied, deleted);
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
    // By size alone, which a backup of the state directory keeps.
    if (index < entry.removed.size() && entry.removed[index].identity.size == file.identity.size) {
      named.push_back(
          {.index = index, .path = JoinPath(directory, file.name), .identity = file.identity});
    }
  }
  SKEP_ASSIGN(const bool left,
              entry.relocates ? HasLeftBehind(log, RetiredName(entry)) : Result<bool>(false));
  if (!left) return named;
  SKEP_ASSIGN(const auto waiting, ListLeftBehind(log, entry));
  named.append_range(waiting);
  return named;
}

Result<void> DeleteRetired(const Log& log, const Entry& entry) {
  if (entry.relocates) {
    SKEP_ASSIGN(const bool left, HasLeftBehind(log, RetiredName(entry)));
    if (left) SKEP_TRY(DeleteLeftBehind(log, entry, /*just_switched=*/false));
  }
  SKEP_ASSIGN(const auto files, ListRetired(log, entry));
  SKEP_TRY(ParallelFor(files.size(), log.store->concurrency(), [&](std::size_t i) -> Result<void> {
    if (entry.removed[files[i].index].left_behind) return {};
    return Tolerate(ErrorCode::kNotFound, log.store->Delete(files[i].path));
  }));
  const auto deleted = log.store->DeleteDirectory(log.RetiredDirectory(RetiredName(entry)));
  return Tolerate(ErrorCode::kAlreadyExists, Tolerate(ErrorCode::kNotFound, deleted));
}

}  // namespace skep
