#include "skep/ops/vacuum.h"

#include "skep/base/text.h"
#include "skep/commit/sweep.h"
#include "skep/commit/transaction.h"
#include "skep/table/attach.h"
#include "skep/table/dropped.h"
#include "skep/table/kinds.h"
#include "skep/table/leftovers.h"
#include "skep/table/state_index.h"
#include "skep/table/summary.h"
#include "skep/table/targets.h"

namespace skep {
namespace {

Result<void> SweepState(const Context& context, const Table& table, const Log& log,
                        const VacuumOptions& options, VacuumedTable& result) {
  const SweepOptions sweep{.idle_limit = options.older_than.value_or(kDefaultIdleLimit),
                           .retain = options.retain};
  SKEP_ASSIGN(const Sweepings found, context.dry_run
                                         ? FindGarbage(log, table.identity.tip->head.commit, sweep)
                                         : Sweep(log, sweep));
  for (const auto* kind : {&found.dead_transactions, &found.expired_files}) {
    for (const Garbage& garbage : *kind) {
      result.files_removed += garbage.files;
      result.bytes_removed += garbage.bytes;
    }
  }
  result.transactions_aborted = std::ssize(found.dead_transactions);
  result.commit = found.commit;
  return {};
}

Result<void> RemoveLeftovers(const Context& context, const Table& table, const Log* log,
                             VacuumedTable& result) {
  std::vector<std::string> paths;
  for (const auto& [leftover, removed] : result.leftovers) {
    if (removed) paths.push_back(leftover.path);
  }
  if (paths.empty()) return {};
  if (log != nullptr) {
    const auto plan = [&](const Entry&, Entry& next) -> Result<bool> {
      next.note = "removes other tools' leftovers: " + Quote(Join(paths, ", "));
      return true;
    };
    SKEP_ASSIGN(const auto entry,
                Transaction(*log).Commit({.operation = operation::kVacuum, .plan = plan}));
    if (entry) result.commit = entry->id.number;
  }
  for (auto& [leftover, removed] : result.leftovers) {
    if (!removed) continue;
    SKEP_ASSIGN(removed, DeleteLeftover(*context.store, table.location, leftover));
  }
  return {};
}

Result<VacuumedTable> VacuumTable(const Context& context, const Table& table,
                                  const VacuumOptions& options) {
  SKEP_TRY(CheckPlainTable(*context.store, table, /*not_bucketed=*/true, Buckets::kKept));
  VacuumedTable result{.table = table.label()};
  SKEP_ASSIGN(auto leftovers, FindLeftovers(*context.store, table));
  std::optional<Log> log;
  if (table.identity.OwnsLog()) {
    SKEP_ASSIGN(log, context.dry_run ? *table.identity.log : Attach(context, table));
    SKEP_TRY(SweepState(context, table, *log, options, result));
  }

  for (Leftover& leftover : leftovers) {
    const bool old = options.remove_leftovers &&
                     leftover.modified + *options.older_than <= context.runtime->Now();
    result.leftovers.push_back({.leftover = std::move(leftover), .removed = old});
  }
  if (!context.dry_run) SKEP_TRY(RemoveLeftovers(context, table, log ? &*log : nullptr, result));
  return result;
}

Result<void> VacuumDropped(const Context& context, const std::string& database,
                           const VacuumOptions& options, std::vector<VacuumedTable>& tables) {
  SKEP_ASSIGN(const DroppedSweepings swept,
              SweepDroppedOfDatabase(context, database, {options.retain, options.scope.exclude}));
  if (swept.files > 0) {
    tables.push_back({.table = "dropped tables of " + database,
                      .files_removed = swept.files,
                      .bytes_removed = swept.bytes});
  }
  return {};
}

}  // namespace

Result<std::vector<VacuumedTable>> Vacuum(const Context& context, const VacuumOptions& options) {
  if (options.remove_leftovers && !options.older_than) {
    return Fail(ErrorCode::kUsage,
                "--remove-leftovers needs --older-than, since their jobs may still be running",
                "state an age beyond that of your longest job, such as --older-than 7d");
  }
  std::vector<VacuumedTable> tables;
  const Context run = WithStateIndex(context);
  const auto visit = [&](const Table& table, const ChosenTable&) -> Result<void> {
    SKEP_ASSIGN(VacuumedTable result, VacuumTable(run, table, options));
    tables.push_back(std::move(result));
    return {};
  };
  const auto vacuum_all = [&]() -> Result<void> {
    TableTour tour(run, options.scope);
    SKEP_TRY(tour.Choose(options.target, BareName::kDatabase));
    SKEP_TRY(tour.VisitAll(visit));
    for (const std::string& database : tour.whole_databases()) {
      if (auto swept = VacuumDropped(run, database, options, tables); !swept)
        SKEP_TRY(tour.Record({.reference = database, .is_named = true}, std::move(swept)));
    }
    return tour.Finish();
  };
  SKEP_TRY(WithState(vacuum_all(), "no table's rows have changed"));
  return tables;
}

}  // namespace skep
