#include "skep/table/dropped.h"

#include "skep/catalog/catalog.h"
#include "skep/commit/retire.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/identity.h"
#include "skep/table/scope.h"

namespace skep {
namespace {

// In the state directory. Only it shows that no table anywhere needs the log.
constexpr std::string_view kDroppedName = "dropped";

Result<void> SweepOne(const Log& log, bool dry_run, const DroppedChoice& choice,
                      DroppedSweepings& swept) {
  SKEP_ASSIGN(const Tip tip, log.ReadTip());
  if (tip.head.phase != Phase::kDone || MatchesAny(choice.exclude, tip.entry.table.name)) return {};
  SKEP_ASSIGN(const auto retired, ListIfPresent(*log.store, log.RetiredDirectory()));
  DroppedSweepings own;
  for (const FileInfo& directory : retired) {
    const auto id = CommitId::Parse(directory.name);
    if (!id) continue;
    SKEP_ASSIGN(const Entry entry, log.ReadEntry(*id));
    if (entry.time + choice.retain.value_or(entry.retain) > log.runtime->Now()) return {};
    SKEP_ASSIGN(const bool changed, ReportChangedRetired(log, entry));
    if (changed) return {};
    SKEP_ASSIGN(const auto files, ListRetired(log, entry));
    own.files += std::ssize(files);
    for (const RetiredFile& file : files) own.bytes += file.identity.size;
  }
  swept.files += own.files;
  swept.bytes += own.bytes;
  if (dry_run) return {};
  SKEP_TRY(DeleteTree(*log.store, log.StagingDirectory()));
  SKEP_TRY(DeleteTree(*log.store, log.RetiredDirectory()));
  // An ingest into the next table at this location must learn what was read.
  if (!tip.entry.table.topics.empty())
    return log.store->Delete(JoinPath(log.directory, kDroppedName));
  // Without its head, the rest is no log to anyone who looks meanwhile.
  SKEP_TRY(DeleteTree(*log.store, log.HeadDirectory()));
  return DeleteTree(*log.store, log.directory);
}

}  // namespace

Result<bool> DeleteIfEmpty(Store& store, const std::string& directory) {
  SKEP_ASSIGN(const auto entries, ListIfPresent(store, directory));
  for (const FileInfo& entry : entries) {
    const std::string path = JoinPath(directory, entry.name);
    if (entry.is_directory && store.Canonical(path) == path) SKEP_TRY(DeleteIfEmpty(store, path));
  }
  const auto deleted = Tolerate(ErrorCode::kNotFound, store.DeleteDirectory(directory));
  SKEP_TRY(Tolerate(ErrorCode::kAlreadyExists, deleted));
  return deleted.has_value();
}

Result<void> Dismantle(const Log& log) {
  Store& store = *log.store;
  SKEP_TRY(log.CheckTable());
  SKEP_TRY(store.Delete(log.InTable(kMarkerName)));
  SKEP_TRY(store.SyncDirectory(log.table_location));
  SKEP_TRY(WriteFile(store, JoinPath(log.directory, kDroppedName), {}));
  for (const char* name : {"_SUCCESS", "._SUCCESS.crc"})
    SKEP_TRY(Tolerate(ErrorCode::kNotFound, store.Delete(log.InTable(name))));
  for (const std::string& directory : {log.table_location, DataRoot(log.table_location)}) {
    SKEP_ASSIGN(const bool gone, DeleteIfEmpty(store, directory));
    if (!gone) log.notify("warning: " + directory + " stays, with files that were not the table's");
  }
  return {};
}

Result<DroppedSweepings> SweepDropped(const Context& context, const std::string& state_root,
                                      const DroppedChoice& choice) {
  DroppedSweepings swept;
  SKEP_ASSIGN(const auto states, ListIfPresent(*context.store, state_root));
  for (const FileInfo& state : states) {
    const std::string directory = JoinPath(state_root, state.name);
    if (!state.is_directory || !context.store->Stat(JoinPath(directory, kDroppedName))) continue;
    const auto done = SweepOne(MakeLog(context, directory, {}), context.dry_run, choice, swept);
    if (!done && !done.Is(ErrorCode::kNotFound))
      context.notify("warning: a dropped table was not cleaned up: " + done.error().message);
  }
  return swept;
}

Result<DroppedSweepings> SweepDroppedOfDatabase(const Context& context, const std::string& database,
                                                const DroppedChoice& choice) {
  SKEP_ASSIGN(const auto catalog, context.OpenCatalog());
  const auto location = catalog->DatabaseLocation(database);
  if (!location || !context.store->Canonical(*location)) return {};
  return SweepDropped(context, StateRootIn(*location), choice);
}

}  // namespace skep
