#include "skep/commit/moves.h"

#include <vector>

#include <fmt/format.h>

#include "skep/base/thread_pool.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {

std::string SourcePath(const Log& log, const AddedFile& file) {
  const bool whole = file.source.starts_with('/') || file.source.contains("://");
  return whole ? file.source : JoinPath(log.directory, file.source);
}

Result<void> SyncDirectories(const Log& log, const std::set<std::string>& directories) {
  const std::vector<std::string> paths(directories.begin(), directories.end());
  return ParallelFor(paths.size(), log.store->concurrency(), [&](std::size_t i) {
    return Tolerate(ErrorCode::kNotFound, log.store->SyncDirectory(paths[i]));
  });
}

Result<void> PutBack(const Log& log, const std::string& path, const std::string& home) {
  SKEP_ASSIGN(const auto present, StatIfPresent(*log.store, path));
  if (!present) return {};
  const std::string directory = ParentOf(home);
  SKEP_TRY(MakeDirectories(*log.store, directory));
  auto moved = log.store->Rename(path, home);
  if (moved.Is(ErrorCode::kAlreadyExists)) {
    const std::string beside =
        JoinPath(directory, fmt::format("{}-{}", log.runtime->NewId(), NameOf(home)));
    log.notify(fmt::format("{} is taken, so its earlier file comes back as {}", home, beside));
    moved = log.store->Rename(path, beside);
  }
  if (!moved) {
    SKEP_ASSIGN(const auto still_present, StatIfPresent(*log.store, path));
    if (still_present) return moved;
  }
  return log.store->SyncDirectory(directory);
}

Result<void> DeleteEmptyPartitions(const Log& log, std::span<const std::string> partitions) {
  std::set<std::string> parents;
  for (std::string path : partitions) {
    while (!path.empty() &&
           Tolerate(ErrorCode::kNotFound, log.store->DeleteDirectory(log.InTable(path)))) {
      path = ParentOf(path);
      parents.insert(log.InTable(path));
    }
  }
  return SyncDirectories(log, parents);
}

}  // namespace skep
