#include "skep/compact/warehouse.h"

#include <algorithm>
#include <mutex>
#include <ranges>
#include <set>

#include "skep/base/shared_work.h"
#include "skep/compact/compaction.h"
#include "skep/compact/tasks.h"
#include "skep/compact/throttle.h"
#include "skep/compact/warehouse_survey.h"
#include "skep/table/state_index.h"
#include "skep/table/summary.h"

namespace skep {
namespace {

// While one table is listed or waits for its commit, the merges of the others use the cores.
constexpr int kTablesMergedAtOnce = 8;

MergeWork WorkOf(const CompactionJob& job, std::span<const MergedOutput> outputs) {
  MergeWork work{.outputs = std::ssize(outputs)};
  for (const MergedOutput& output : outputs) {
    work.files += std::ssize(output.merge.inputs);
    work.bytes += TotalBytes(output.merge.inputs);
  }
  if (job.relocates) work.bytes = outputs.front().partition->bytes();
  return work;
}

class WarehouseRun {
 public:
  WarehouseRun(const Context& context, const CompactTablesOptions& options,
               CompactTablesSummary& total, const WarehouseHooks& hooks)
      : context_(WithStateIndex(Throttled(context, options.bytes_per_second))),
        options_(options),
        hooks_(hooks),
        total_(total),
        scope_(OneAtATime(options.scope)),
        tour_(context_, scope_),
        runner_(context_, options.each.verify) {
    if (options.time_limit) limits_.deadline = context.runtime->Uptime() + *options.time_limit;
    if (options.bytes_per_second > 0)
      limits_.batch_bytes = std::min(options.bytes_per_second, limits_.batch_bytes);
  }

  Result<void> Run() {
    SKEP_TRY(tour_.Choose({}, hooks_.watch != nullptr ? BareName::kDatabase : BareName::kTable));
    if ((options_.each.header || options_.each.not_bucketed) &&
        !std::ranges::all_of(tour_.tables(), &ChosenTable::is_named)) {
      return Fail(ErrorCode::kUsage,
                  "--header and --not-bucketed hold only for tables that you name",
                  "`skep config TABLE header=true` lets later runs merge one");
    }
    if (hooks_.databases != nullptr) *hooks_.databases = tour_.whole_databases();
    limits_.gives_way = hooks_.watch != nullptr || !tour_.is_one_table();
    total_.tables = std::ssize(tour_.tables());
    SKEP_ASSIGN(WarehouseSurvey survey,
                SurveyWarehouse(context_, options_.each, limits_, tour_, hooks_.watch));
    total_.partitions_listed = survey.partitions_listed;
    total_.busy = std::move(survey.busy);
    labels_ = std::move(survey.labels);
    Schedule schedule(std::move(survey.prospects), options_.budget_bytes, std::move(survey.rooms));
    auto outcome = RunRounds(schedule);
    SumUp(schedule);
    SKEP_TRY(std::move(outcome));
    return tour_.Finish();
  }

 private:
  template <typename Argument>
  void Serialize(std::function<void(Argument)>& callback) {
    if (!callback) return;
    callback = [this, inner = callback](Argument argument) {
      const std::scoped_lock lock(mutex_);
      inner(argument);
    };
  }

  TableScope OneAtATime(TableScope scope) {
    Serialize(scope.on_skipped);
    Serialize(scope.on_failed);
    return scope;
  }

  bool IsLate() const {
    return limits_.deadline && context_.runtime->Uptime() >= *limits_.deadline;
  }

  Result<void> RunRounds(Schedule& schedule) {
    const int threads = context_.PoolThreads() == 0 ? 1 : kTablesMergedAtOnce;
    for (auto round = schedule.NextRound(); !round.empty(); round = schedule.NextRound()) {
      SKEP_TRY(ParallelFor(round.size(), threads, [&](std::size_t i) {
        return Catching("cannot compact", [&] { return RunErrand(round[i], schedule); });
      }));
      if (total_.ran_out_of_time) break;
    }
    return {};
  }

  Result<void> RunErrand(const Errand& errand, Schedule& schedule) {
    SKEP_TRY(context_.CheckStop());
    CompactSummary summary{.ran_out_of_time = IsLate()};
    const bool is_given_up = [&] {
      const std::scoped_lock lock(mutex_);
      return given_up_.contains(errand.table);
    }();
    if (is_given_up) {
      for (Prospect* prospect : errand.prospects) prospect->is_waiting = false;
      return {};
    }
    auto outcome = summary.ran_out_of_time ? Result<void>() : Compact(errand, schedule, summary);
    if (outcome.Is(ErrorCode::kConflict) && limits_.gives_way) {
      for (const Prospect* prospect : errand.prospects) {
        const std::string& path = prospect->outlook.path;
        if (prospect->done.files == 0 &&
            !std::ranges::contains(summary.busy, path, &BusyPartition::partition))
          summary.busy.emplace_back(labels_[errand.table], path, outcome.error().message);
      }
      outcome = {};
    }
    Review(errand, summary, outcome);
    return tour_.Record(tour_.tables()[errand.table], WithState(outcome, "no row has changed"));
  }

  Result<void> Compact(const Errand& errand, Schedule& schedule, CompactSummary& summary) {
    CompactOptions options = options_.each;
    options.table = tour_.tables()[errand.table].reference;
    std::map<std::string, Prospect*> prospects;
    for (Prospect* prospect : errand.prospects) {
      prospects[prospect->outlook.path] = prospect;
      options.partitions.push_back(prospect->outlook.path);
    }
    Serialize(options.on_output);
    Serialize(options.on_left);
    SKEP_ASSIGN(CompactionJob job, CompactionJob::Make(context_, options));
    // The run may have begun hours ago.
    if (!job.settings.compacts && !tour_.tables()[errand.table].is_named) return {};
    job.limits = limits_;
    job.limits.most_bytes = errand.most_bytes;
    TaskCutter cutter(job);
    auto outcome = RunCompaction(job, runner_, summary, [&](std::span<const MergedOutput> outputs) {
      if (hooks_.tasks != nullptr) cutter.Add(outputs);
      // Two directories can spell the same values.
      const auto found = prospects.find(outputs.front().partition->path);
      const std::scoped_lock lock(mutex_);
      schedule.Charge(found != prospects.end() ? *found->second : *errand.prospects.front(),
                      WorkOf(job, outputs));
    });
    const std::scoped_lock lock(mutex_);
    for (CompactOptions task : cutter.tasks()) {
      task.on_output = options_.each.on_output;
      task.on_left = options_.each.on_left;
      task.is_task_of_run = !tour_.tables()[errand.table].is_named;
      hooks_.tasks->push_back(std::move(task));
    }
    return outcome;
  }

  void Review(const Errand& errand, const CompactSummary& summary, const Result<void>& outcome) {
    const std::string& label = labels_[errand.table];
    const std::set busy(std::from_range,
                        summary.busy | std::views::transform(&BusyPartition::partition));
    for (Prospect* prospect : errand.prospects) {
      const bool is_merged = prospect->done.files > 0;
      prospect->is_waiting = outcome && (errand.most_bytes > 0 || summary.ran_out_of_time) &&
                             prospect->done.files < prospect->outlook.work.files;
      if (hooks_.watch != nullptr && outcome && !is_merged && !prospect->is_waiting &&
          !busy.contains(prospect->outlook.path))
        hooks_.watch->NoteQuiet(context_, label, prospect->outlook);
    }
    if (!outcome && hooks_.watch != nullptr)
      hooks_.watch->NoteFailure(context_, label, outcome.error());

    const std::scoped_lock lock(mutex_);
    if (!outcome) given_up_.insert(errand.table);
    total_.busy.append_range(summary.busy);
    total_.ran_out_of_time = total_.ran_out_of_time || summary.ran_out_of_time;
    if (summary.commits == 0 && summary.left.empty()) return;
    if (summary.commits > 0 && options_.on_merged) options_.on_merged(summary);
    CompactSummary& table = compacted_[errand.table];
    table.write.table = summary.write.table;
    table.write.location = summary.write.location;
    if (summary.commits > 0) Accumulate(summary.write, table.write);
    table.write.partitions += summary.write.partitions;
    table.commits += summary.commits;
    table.left.append_range(summary.left);
  }

  void SumUp(const Schedule& schedule) {
    total_.compacted.append_range(compacted_ | std::views::values | std::views::as_rvalue);
    total_.shortages = schedule.Shortages();
    for (const Prospect& prospect : schedule.prospects()) {
      const MergeWork& done = prospect.done;
      if (done.files > 0) {
        total_.ranking.emplace_back(labels_[prospect.table], prospect.outlook.path, done.files,
                                    done.bytes, done.outputs);
      }
      if (!prospect.is_waiting) continue;
      total_.partitions_waiting += 1;
      total_.bytes_waiting += std::max<std::int64_t>(prospect.outlook.work.bytes - done.bytes, 0);
    }
  }

  std::mutex mutex_;  // For the callbacks, the schedule, and all that errands add to.
  const Context context_;
  const CompactTablesOptions& options_;
  const WarehouseHooks& hooks_;
  CompactTablesSummary& total_;
  const TableScope scope_;
  TableTour tour_;
  MergeRunner runner_;
  RunLimits limits_;
  std::vector<std::string> labels_;
  std::map<std::size_t, CompactSummary> compacted_;
  std::set<std::size_t> given_up_;
};

}  // namespace

Result<void> CompactWarehouse(const Context& context, const CompactTablesOptions& options,
                              CompactTablesSummary& total, const WarehouseHooks& hooks) {
  return WarehouseRun(context, options, total, hooks).Run();
}

}  // namespace skep
