#include "skep/commit/rejected.h"

#include <algorithm>
#include <string>

#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {

Result<void> ReadRejects(const Log& log,
                         const std::function<Result<void>(std::string_view)>& take) {
  const std::string directory = JoinPath(log.directory, kRejectsName);
  SKEP_ASSIGN(const auto files, ListIfPresent(*log.store, directory));
  std::string piece;
  for (const FileInfo& file : files) {
    if (file.is_directory || IsHiddenName(file.name)) continue;
    SKEP_ASSIGN(const auto input, log.store->Open(JoinPath(directory, file.name)));
    for (std::int64_t at = 0; at < input->size(); at += kMiB) {
      piece.resize(std::min(kMiB, input->size() - at));
      SKEP_TRY(input->ReadAt(at, piece));
      SKEP_TRY(take(piece));
    }
  }
  return {};
}

}  // namespace skep
