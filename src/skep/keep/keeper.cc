#include "skep/keep/keeper.h"

#include <mutex>

#include "skep/compact/throttle.h"
#include "skep/compact/warehouse.h"
#include "skep/ingest/metrics_server.h"
#include "skep/keep/metrics.h"
#include "skep/table/dropped.h"

namespace skep {
namespace {

// After so long, a pass with much to merge makes way for recovery and a new ranking.
constexpr Duration kLongestPass = std::chrono::hours(1);
constexpr Duration kBetweenDroppedSweeps = std::chrono::hours(1);

class Keeper {
 public:
  Keeper(const Context& context, const KeepOptions& options)
      : context_(context), options_(options), pass_options_(options.compact) {
    pass_options_.time_limit = options.compact.time_limit.value_or(kLongestPass);
    pass_options_.scope.on_skipped = [this](const SkippedTable& table) { NoteSkipped(table); };
    pass_options_.scope.on_failed = [this](const FailedTable& table) { NoteFailed(table); };
    pass_options_.on_merged = [this](const CompactSummary& merged) { NoteMerged(merged); };
  }

  Result<KeepSummary> Run() {
    std::unique_ptr<MetricsServer> server;
    if (!options_.metrics.empty()) {
      const MetricsServer::Pages pages{
          .metrics = [this] { return metrics_.ToText(trouble().empty()); },
          .trouble = [this] { return trouble(); }};
      SKEP_ASSIGN(server, MetricsServer::Start(options_.metrics, pages));
    }
    for (bool is_first = true; !context_.StopRequested(); is_first = false) {
      const auto has_more = Pass();
      if (has_more.Is(ErrorCode::kInterrupted)) break;
      // A wrong name or flag is to show at once. A server may come back.
      if (!has_more && (context_.dry_run || (is_first && !has_more.error().IsOutage())))
        return Failure(has_more.error());
      if (context_.dry_run) break;
      SetTrouble(has_more ? "" : has_more.error().message);
      if (!has_more.value_or(false)) SleepUnlessStopped(context_, options_.interval);
    }
    return total_;
  }

 private:
  // Returns whether it has left work for lack of time.
  Result<bool> Pass() {
    const Duration began = context_.runtime->Uptime();
    CompactTablesSummary pass;
    std::vector<std::string> databases;
    troubles_ = {};
    SKEP_TRY(CompactWarehouse(context_, pass_options_, pass,
                              {.watch = &watch_, .databases = &databases}));
    watch_.EndPass();
    if (began >= dropped_due_at_) SweepDroppedTables(databases);
    total_.passes += 1;
    metrics_.AddPass(pass, troubles_, context_.runtime->Uptime() - began, context_.runtime->Now());
    reported_ = troubles_;
    if (options_.on_pass) options_.on_pass(pass);
    return pass.ran_out_of_time && !pass.ranking.empty();
  }

  void SweepDroppedTables(const std::vector<std::string>& databases) {
    dropped_due_at_ = context_.runtime->Uptime() + kBetweenDroppedSweeps;
    for (const std::string& database : databases) {
      if (context_.StopRequested()) return;
      if (const auto swept = SweepDroppedOfDatabase(context_, database,
                                                    {.exclude = options_.compact.scope.exclude});
          !swept) {
        context_.notify("warning: the files of dropped tables were not cleaned up: " +
                        swept.error().message);
      }
    }
  }

  void NoteSkipped(const SkippedTable& table) {
    troubles_.skipped[table.table] = table;
    const auto known = reported_.skipped.find(table.table);
    if (known != reported_.skipped.end() && known->second.reason == table.reason) return;
    if (const auto& report = options_.compact.scope.on_skipped) report(table);
  }

  void NoteFailed(const FailedTable& table) {
    troubles_.failed[table.table] = table.error.message;
    if (reported_.failed[table.table] == table.error.message) return;
    if (const auto& report = options_.compact.scope.on_failed) {
      report(table);
    } else {
      context_.notify(table.table + ": " + table.error.ToString());
    }
  }

  void NoteMerged(const CompactSummary& merged) {
    total_.files_removed += merged.write.files_removed;
    total_.files_added += merged.write.files_added;
    total_.bytes_added += merged.write.bytes_added;
    metrics_.AddMerges(merged.write);
    if (options_.compact.on_merged) options_.compact.on_merged(merged);
  }

  std::string trouble() {
    const std::scoped_lock lock(mutex_);
    return trouble_;
  }

  void SetTrouble(const std::string& trouble) {
    const std::scoped_lock lock(mutex_);
    if (!trouble.empty() && trouble != trouble_)
      context_.notify("warning: a pass has failed, and the next will try again: " + trouble);
    trouble_ = trouble;
  }

  const Context& context_;
  const KeepOptions& options_;
  CompactTablesOptions pass_options_;
  Watch watch_;
  KeeperMetrics metrics_;
  KeepSummary total_;
  Troubles troubles_;
  Troubles reported_;  // Those of the pass before.
  Duration dropped_due_at_{};
  std::mutex mutex_;
  std::string trouble_;  // Why the last pass has failed as a whole.
};

}  // namespace

Result<KeepSummary> RunKeeper(const Context& context, const KeepOptions& options) {
  return Keeper(context, options).Run();
}

}  // namespace skep
