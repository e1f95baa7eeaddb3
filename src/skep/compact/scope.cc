#include "skep/compact/scope.h"

#include <fmt/format.h>

#include "skep/base/units.h"
#include "skep/commit/staging_area.h"
#include "skep/storage/folder_marker.h"
#include "skep/storage/path.h"

namespace skep {

std::map<std::string, MergeGroup> FilesByDirectory(const Context& context, const Table& table,
                                                   const Partition& partition, Duration min_age) {
  const Time now = context.runtime->Now();
  std::map<std::string, MergeGroup> directories;
  for (const TableFile& file : partition.files) {
    if (IsYounger(file, min_age, now) || IsFolderMarker(file.path, file.identity.size)) continue;
    directories[FolderOf(file)].push_back(
        {.path = JoinPath(table.location, file.path), .identity = file.identity});
  }
  return directories;
}

Result<void> CheckFinished(const Context& context, const MergeFile& file, FileFormat format,
                           std::optional<Duration> min_age) {
  const std::string_view name = NameOf(file.path);
  // As Flume and Flink name the files that they are still writing.
  if (name.ends_with(".tmp") || name.contains(".inprogress")) {
    return Fail(ErrorCode::kRefused,
                file.path + " is named like a file that is still being written");
  }
  SKEP_ASSIGN(const Closure closure, context.store->CheckClosed(file.path));
  const Duration wait = min_age.value_or(kWriterRest);
  if (closure == Closure::kCertain || IsColumnar(format) || IsOwnFileName(name) ||
      !IsYounger({.identity = file.identity}, wait, context.runtime->Now()))
    return {};
  return Fail(ErrorCode::kRefused,
              fmt::format("{} has changed in the last {}, and skep cannot tell whether its writer "
                          "has closed it; wait, or pass a lower --min-age if it has",
                          file.path, FormatDuration(wait)));
}

}  // namespace skep
