#include "skep/ops/recover.h"

#include <fmt/format.h>

#include "skep/commit/propose.h"
#include "skep/commit/publish.h"
#include "skep/commit/reconcile.h"
#include "skep/ops/internal/summary.h"
#include "skep/ops/internal/write_setup.h"

namespace skep {
namespace {

Result<void> CheckAbandonable(const Tip& tip) {
  if (tip.head.phase == Phase::kCommitted) return {};
  return Fail(ErrorCode::kRefused,
              fmt::format("commit {} cannot be abandoned: all its files are visible, and those "
                          "that it replaces have begun to leave",
                          tip.entry.id.number),
              "run `skep recover` to finish it, then `skep undo` to revert it");
}

// A copy that was made during a commit holds part of it, and the rest is not the copy's to take.
Result<void> CheckOriginalFinished(const Table& table) {
  const auto& tip = table.identity.tip;
  if (!tip || tip->head.phase == Phase::kDone) return {};
  return Fail(ErrorCode::kRefused,
              fmt::format("{} is a copy, and may hold only part of commit {}, which the original "
                          "at {} has not finished",
                          table.location, tip->entry.id.number, tip->entry.table.location),
              fmt::format("recover the original and copy it again. If it is gone, {} lists the "
                          "commit's files, and the missing ones are in {}",
                          table.identity.log->EntryPath(tip->entry.id),
                          table.identity.log->StagingDirectory(tip->entry.id.txn)));
}

Result<void> Abandon(const Log& log, const Tip& tip) {
  auto proposed = ProposeAbandon(log, tip, "given up by `recover --abandon`");
  if (proposed.Is(ErrorCode::kConflict)) {
    proposed.error().message =
        fmt::format("another writer has just carried commit {} on", tip.entry.id.number);
    proposed.error().hint = "see `skep history`";
  }
  SKEP_TRY(proposed);
  auto settled = Settle(log);
  if (settled) return {};
  settled.error().code = ErrorCode::kOutcomeUnknown;
  return Failure(settled.error());
}

}  // namespace

Result<RecoverSummary> Recover(const Context& context, const RecoverOptions& options) {
  SKEP_ASSIGN(const Table table, FindTable(context, options.table, Detail::kLayout));
  RecoverSummary summary{.write = {.table = table.label()}};
  if (!table.identity.OwnsLog()) {
    SKEP_TRY(CheckOriginalFinished(table));
    return summary;
  }
  const Log& log = *table.identity.log;
  const Tip& tip = *table.identity.tip;
  if (tip.head.phase != Phase::kDone) {
    const bool abandon = options.abandon && !tip.entry.abandons;
    if (abandon) SKEP_TRY(CheckAbandonable(tip));
    summary.outcome = abandon || tip.entry.abandons ? Recovery::kAbandoned : Recovery::kFinished;
    summary.write = Summarize(table, tip.entry);
    if (options.discard) summary.write.files_retained = 0;
    if (context.dry_run) return summary;
    const Duration began = context.runtime->Uptime();
    const auto outcome =
        abandon ? Abandon(log, tip) : Publish(log, tip, {.discard = options.discard});
    if (!abandon && outcome.Is(ErrorCode::kConflict)) {
      context.notify(outcome.error().message);
      summary.outcome = Recovery::kAbandoned;
    } else {
      SKEP_TRY(outcome);
    }
    summary.write.commit_time = context.runtime->Uptime() - began;
  }
  if (context.dry_run) return summary;
  // Before anything expires.
  SKEP_TRY(Reconcile(log));
  SKEP_TRY(OpenForWriting(context, table));
  return summary;
}

}  // namespace skep
