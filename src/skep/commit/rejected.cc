#include "skep/commit/rejected.h"

#include <string>

#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {

Result<void> ReadRejects(const Log& log,
                         const std::function<Result<void>(std::string_view)>& take) {
  const std::string directory = JoinPath(log.directory, kRejectsName);
  SKEP_ASSIGN(const auto files, ListIfPresent(*log.store, directory));
  for (const FileInfo& file : files) {
    if (file.is_directory || IsHiddenName(file.name)) continue;
    SKEP_ASSIGN(const auto input, log.store->Open(JoinPath(directory, file.name)));
    SKEP_TRY(ReadInPieces(*input, take));
  }
  return {};
}

}  // namespace skep
