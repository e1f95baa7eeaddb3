#include "skep/ops/internal/compaction_scope.h"

#include "skep/storage/path.h"

namespace skep {

std::map<std::string, MergeGroup> FilesByDirectory(const Context& context, const Table& table,
                                                   const Partition& partition, Duration min_age) {
  const Time now = context.runtime->Now();
  std::map<std::string, MergeGroup> directories;
  for (const TableFile& file : partition.files) {
    if (IsYounger(file, min_age, now)) continue;
    directories[FolderOf(file)].push_back(
        {.path = JoinPath(table.location, file.path), .identity = file.identity});
  }
  return directories;
}

}  // namespace skep
