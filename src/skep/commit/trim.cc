#include "skep/commit/trim.h"

#include <set>

#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {

bool IsTrimDue(const Entry& entry) {
  constexpr std::int64_t kTrimEvery = 100;
  return entry.id.number > kKeptEntries && entry.id.number % kTrimEvery == 0;
}

Result<void> TrimLog(const Log& log, const Entry& finished) {
  SKEP_ASSIGN(const auto retired, ListIfPresent(*log.store, log.RetiredDirectory()));
  std::set<std::string> needed;
  for (const FileInfo& directory : retired) {
    if (const auto id = CommitId::Parse(directory.name)) needed.insert(id->ToString());
  }
  SKEP_ASSIGN(const auto entries, log.store->List(log.EntryDirectory()));
  for (const FileInfo& file : entries) {
    const auto id = CommitId::Parse(file.name);
    if (id && id->number <= finished.id.number - kKeptEntries && !needed.contains(id->ToString())) {
      SKEP_TRY(Tolerate(ErrorCode::kNotFound, log.store->Delete(log.EntryPath(*id))));
    }
  }
  return {};
}

}  // namespace skep
