#include "skep/ops/recover.h"

#include <fmt/format.h>

#include "skep/commit/propose.h"
#include "skep/commit/publish.h"
#include "skep/commit/reconcile.h"
#include "skep/storage/path.h"
#include "skep/table/opening.h"
#include "skep/table/state_index.h"
#include "skep/table/stray_guards.h"
#include "skep/table/summary.h"
#include "skep/table/targets.h"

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
// Without guards, nothing tells which part.
Result<void> CheckOriginalFinished(const Table& table) {
  const auto& tip = table.identity.tip;
  if (!tip || tip->head.phase == Phase::kDone || !tip->entry.guards.empty()) return {};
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

// By a commit of its own, so the files that leave are kept for a while.
Result<void> SettleStrayGuards(const Context& context, const Table& table,
                               const RecoverOptions& options, RecoverSummary& summary) {
  SKEP_ASSIGN(auto settlements, PlanSettlements(context, table));
  if (settlements.empty()) return {};
  SKEP_ASSIGN(const TableSettings settings, LoadSettings(context, table));
  const auto plan = [&](const Entry&, Entry& next) -> Result<bool> {
    SKEP_ASSIGN(settlements, PlanSettlements(context, table));
    for (const auto& [guards, keeps_old, leaving] : settlements) {
      next.removed.append_range(leaving);
      for (const TableFile& guard : guards)
        next.absorbed.push_back(
            {.path = JoinPath(table.location, guard.path), .identity = guard.identity});
      next.note = fmt::format("keeps the {} files of a commit that only its guards told of",
                              keeps_old ? "old" : "new");
    }
    next.retain = options.discard ? Duration(0) : settings.retain;
    return !settlements.empty();
  };
  SKEP_ASSIGN(
      const auto entry,
      BeginTransaction(context, table).Commit({.operation = operation::kSettle, .plan = plan}));
  if (!entry) return {};
  summary.outcome = settlements.back().keeps_old ? Recovery::kAbandoned : Recovery::kFinished;
  summary.write = Summarize(table, *entry);
  summary.by_guards = true;
  return {};
}

Result<RecoverSummary> RecoverTable(const Context& context, const Table& table,
                                    const RecoverOptions& options) {
  RecoverSummary summary{.write = {.table = table.label()}};
  if (!table.identity.OwnsLog()) {
    SKEP_TRY(CheckOriginalFinished(table));
    SKEP_TRY(SettleStrayGuards(context, table, options, summary));
    return summary;
  }
  const Log& log = *table.identity.log;
  const Tip& tip = *table.identity.tip;
  SKEP_ASSIGN(const bool is_out_of_step, IsOutOfStep(log, tip));
  if (is_out_of_step) {
    // Either the new files had not all come, or the old ones had begun to leave.
    summary.outcome =
        tip.head.phase == Phase::kVisible ? Recovery::kAbandoned : Recovery::kFinished;
    summary.write = Summarize(table, tip.entry);
    if (!context.dry_run) SKEP_TRY(Publish(log, tip));
  } else if (tip.head.phase != Phase::kDone) {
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
  if (!context.dry_run) {
    // Before anything expires.
    SKEP_TRY(Reconcile(log));
    SKEP_TRY(OpenForWriting(context, table));
  }
  SKEP_TRY(SettleStrayGuards(context, table, options, summary));
  return summary;
}

}  // namespace

Result<RecoverSummary> Recover(const Context& context, const RecoverOptions& options) {
  SKEP_ASSIGN(const Table table, FindTable(context, options.table, Detail::kLayout));
  return RecoverTable(context, table, options);
}

Result<void> RecoverTables(const Context& context, const TableScope& scope,
                           const std::function<void(const RecoverSummary&)>& on_table) {
  const Context run = WithStateIndex(context);
  TableTour tour(run, scope);
  SKEP_TRY(tour.Choose({}, BareName::kTable));
  SKEP_TRY(tour.VisitAll([&](const Table& table, const ChosenTable&) -> Result<void> {
    auto summary = RecoverTable(run, table, {});
    if (summary.Is(ErrorCode::kRefused) && NeedsRecovery(run, table))
      summary.error().Recode(ErrorCode::kOutcomeUnknown);
    if (!summary) return Failure(summary.error());
    on_table(*summary);
    return {};
  }));
  return tour.Finish();
}

}  // namespace skep
