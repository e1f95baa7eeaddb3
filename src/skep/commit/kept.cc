#include "skep/commit/kept.h"

#include <algorithm>

#include "skep/base/thread_pool.h"
#include "skep/storage/files.h"

namespace skep {
namespace {

// Undo brings back no checksums or success marks.
bool NeedsCopy(const Log& log, const TableFile& file) {
  return !file.left_behind && !IsHiddenName(NameOf(file.path)) &&
         log.store->IsObjectStore(log.InTable(file.path));
}

}  // namespace

bool KeepsCopies(const Entry& entry) {
  return std::ranges::any_of(entry.removed,
                             [](const TableFile& file) { return !file.kept.empty(); });
}

std::string KeptPath(const Log& log, const Entry& entry, const TableFile& file) {
  return JoinPath(log.StagingDirectory(entry.id.txn), file.kept);
}

bool Keeper::IsNeeded(const Log& log, const Entry& entry) {
  return entry.retain > Duration(0) &&
         std::ranges::any_of(entry.removed,
                             [&](const TableFile& file) { return NeedsCopy(log, file); });
}

Result<void> Keeper::Keep(const Log& log, Entry& entry) {
  std::vector<const TableFile*> fresh;
  for (TableFile& file : entry.removed) {
    if (!NeedsCopy(log, file)) continue;
    if (const auto earlier = copied_.find(file.path);
        earlier != copied_.end() && earlier->second.identity == file.identity) {
      file.kept = earlier->second.kept;
    } else {
      file.kept = std::string(kKeptPrefix) + std::to_string(names_used_++);
      fresh.push_back(&file);
    }
  }
  SKEP_TRY(ParallelFor(fresh.size(), log.store->concurrency(), [&](std::size_t i) {
    return log.store->Copy(log.InTable(fresh[i]->path), fresh[i]->identity,
                           KeptPath(log, entry, *fresh[i]));
  }));
  for (const TableFile* file : fresh) copied_[file->path] = *file;
  return {};
}

Result<std::vector<RetiredFile>> ListKept(const Log& log, const Entry& entry) {
  std::vector<RetiredFile> files;
  if (!KeepsCopies(entry)) return files;
  SKEP_ASSIGN(const auto listing, ListIfPresent(*log.store, log.StagingDirectory(entry.id.txn)));
  for (std::size_t i = 0; i < entry.removed.size(); ++i) {
    const TableFile& file = entry.removed[i];
    const auto found = std::ranges::lower_bound(listing, file.kept, {}, &FileInfo::name);
    if (found != listing.end() && found->name == file.kept)
      files.push_back(
          {.index = i, .path = KeptPath(log, entry, file), .identity = found->identity});
  }
  return files;
}

}  // namespace skep
