#include "skep/undo/restored_rows.h"

#include <map>

#include "skep/commit/trim.h"
#include "skep/format/file_traits.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {

Result<std::vector<ExistingFile>> DescribeRestored(const Log& log, const Timeline& timeline,
                                                   const Reversal& reversal, FileFormat format) {
  std::vector<ExistingFile> files;
  std::map<std::string, std::size_t> uncounted;  // By a former path.
  for (const RestoredFile& file : reversal.restored) {
    uncounted[file.former_path] = files.size();
    files.push_back({.source = file.source,
                     .identity = file.identity,
                     .folder = file.folder,
                     .extension = ExtensionOf(NameOf(file.former_path)),
                     .is_retired = true,
                     .former_name = std::string(NameOf(file.former_path))});
  }
  const auto count = [&](const Entry& commit) {
    for (const StagedFile& added : commit.added) {
      const auto known = uncounted.extract(added.path);
      if (!known) continue;
      files[known.mapped()].rows = added.rows;
      if (!added.copy_of.empty()) uncounted[added.copy_of] = known.mapped();
    }
    return !uncounted.empty();
  };
  const auto commits = timeline.commits();
  for (auto commit = commits.rbegin(); commit != commits.rend(); ++commit) count(*commit);
  if (const auto older = commits.front().parent(); older && !uncounted.empty()) {
    SKEP_TRY(log.Walk(*older, AtGap::kStop, [&](const Entry& commit) {
      return count(commit) && older->number - commit.id.number < kKeptEntries;
    }));
  }
  for (const auto& [path, index] : uncounted) {
    auto file = log.store->Open(files[index].source);
    if (!file) continue;
    const auto traits = ReadTraits(**file, path, format);
    if (traits) files[index].rows = traits->rows.value_or(0);
  }
  return files;
}

}  // namespace skep
