#include "skep/ops/inspect.h"

#include <algorithm>
#include <array>

#include "skep/base/text.h"
#include "skep/commit/sweep.h"
#include "skep/compact/buckets.h"
#include "skep/compact/scope.h"
#include "skep/compact/survey.h"
#include "skep/table/kinds.h"
#include "skep/table/leftovers.h"
#include "skep/table/settings.h"
#include "skep/table/state_index.h"
#include "skep/table/stray_guards.h"
#include "skep/table/targets.h"
#include "skep/table/zone.h"

namespace skep {
namespace {

constexpr auto kSizeClasses = std::to_array<std::int64_t>(
    {0, 16 * kKiB, 128 * kKiB, kMiB, 8 * kMiB, 64 * kMiB, 192 * kMiB, kGiB});

class Inspection {
 public:
  Inspection(const Context& context, const InspectOptions& options, const Table& table)
      : context_(context),
        options_(options),
        table_(table),
        report_{
            .table = table.label(), .location = table.location, .format = table.definition.format} {
    for (const std::int64_t bytes : kSizeClasses)
      report_.histogram.push_back({.least_bytes = bytes});
  }

  Result<TableReport> Run() && {
    SKEP_ASSIGN(const TableSettings settings, LoadSettings(context_, table_));
    goal_.target_bytes = options_.target_bytes > 0 ? options_.target_bytes : settings.target_bytes;
    report_.is_exempt = !settings.compacts;
    SKEP_ASSIGN(const auto filter, ParseWhere(context_, table_, options_.where));
    SKEP_ASSIGN(const auto partitions,
                ListByLog(context_, table_, [&](auto values) { return filter.Admits(values); }));
    SKEP_ASSIGN(const auto strays, FindStrayGuards(context_, table_, partitions));
    report_.unfinished = !strays.empty();
    SKEP_TRY(NoteObstacle(
        CheckPlainTable(*context_.store, table_, settings.not_bucketed, Buckets::kKept)));
    // Whether such files are buckets is the user's to say; the forecast assumes that they are not.
    merge_options_ = {.memory_bytes = context_.memory_bytes,
                      .order = settings.sort_by,
                      .header = settings.header};
    auto merger = FormatMerger::Make(*context_.store, table_.definition, merge_options_);
    if (!merger) SKEP_TRY(NoteObstacle(Failure(merger.error())));
    if (merger && CheckPlainTable(*context_.store, table_, /*not_bucketed=*/true, Buckets::kKept))
      merger_ = *std::move(merger);

    for (const Partition& partition : partitions) {
      progress_.total_bytes += partition.bytes();
    }
    for (const Partition& partition : partitions) SKEP_TRY(AddPartition(partition));
    std::ranges::stable_sort(report_.partitions, std::greater(), [](const PartitionReport& each) {
      return std::pair(each.counts.surplus(), each.counts.tiny_blocks);
    });
    SKEP_TRY(AddState());
    if (auto quota = context_.store->FindQuota(table_.location); quota && !quota->is_disk)
      report_.quota = std::move(quota);
    SKEP_ASSIGN(report_.leftovers, FindLeftovers(*context_.store, table_));
    Advise();
    return std::move(report_);
  }

 private:
  Result<void> NoteObstacle(const Result<void>& checked) {
    if (!checked.Is(ErrorCode::kRefused) && !checked.Is(ErrorCode::kUsage)) return checked;
    const Error& error = checked.error();
    report_.obstacle = error.message + (error.hint.empty() ? "" : "; " + error.hint);
    return {};
  }

  Result<void> AddPartition(const Partition& partition) {
    SKEP_TRY(context_.CheckStop());
    FileCounts counts;
    for (auto& [directory, files] :
         FilesByDirectory(context_, table_, partition, options_.min_age.value_or(Duration(0)))) {
      for (const MergeFile& file : files) {
        const std::int64_t bytes = file.identity.size;
        counts.Add({.files = 1,
                    .bytes = bytes,
                    .small_files = goal_.IsSmall(bytes) ? 1 : 0,
                    .files_after = 1});
        report_.histogram[std::ranges::upper_bound(kSizeClasses, bytes) - kSizeClasses.begin() - 1]
            .files += 1;
      }
      if (merger_) SKEP_TRY(Forecast(partition, directory, std::move(files), counts));
    }
    report_.partitions.push_back({.path = partition.path, .counts = counts});
    report_.counts.Add(counts);
    progress_.bytes += counts.bytes;
    context_.progress(progress_);
    return {};
  }

  Result<void> Forecast(const Partition& partition, const std::string& directory, MergeGroup files,
                        FileCounts& counts) {
    if (auto left = LeaveOtherBuckets(table_, partition)) {
      report_.left.push_back(*std::move(left));
      return {};
    }
    const TableDefinition definition = partition.own.AppliedTo(table_.definition);
    std::unique_ptr<FormatMerger> own;
    if (!partition.own.empty()) {
      auto made = FormatMerger::Make(*context_.store, definition, merge_options_);
      if (!made) return NoteObstacle(Failure(made.error()));
      own = *std::move(made);
    }
    const auto finished = [&](const MergeFile& file) {
      return CheckFinished(context_, file, definition.format, options_.min_age);
    };
    const SurveyRules rules{.format = definition.format,
                            .buckets = Bucketing::Of(definition),
                            .mend_blocks = true,
                            .no_header = !table_.name.empty(),
                            .admit = finished};
    SKEP_ASSIGN(SurveyedFiles surveyed,
                SurveyFiles(*context_.store, own ? *own : *merger_, std::move(files), rules));
    counts.Add({.blocks = surveyed.blocks, .tiny_blocks = surveyed.tiny_blocks});
    report_.left.append_range(surveyed.left);
    report_.apart.append_range(surveyed.apart);
    for (MergeGroup& group : surveyed.groups) {
      for (MergeFile& file : group) {
        if (std::exchange(file.stale, false) && goal_.IsSmall(file.identity.size))
          worth_rewriting_ = true;
      }
    }
    std::vector<RunCutter> planned = PlanMerges(std::move(surveyed.groups), goal_);
    AvoidFalseBuckets(definition, partition, directory, planned);
    counts.files_after -= EstimateMerges(std::move(planned)).files_saved();
    return {};
  }

  Result<void> AddState() {
    if (!table_.identity.OwnsLog()) return {};
    const Log& log = *table_.identity.log;
    const Head& head = table_.identity.tip->head;
    report_.unfinished = report_.unfinished || head.phase != Phase::kDone;
    SKEP_ASSIGN(const Sweepings now, FindGarbage(log, head.commit, {}));
    SKEP_ASSIGN(const Sweepings all, FindGarbage(log, head.commit, {.retain = Duration(0)}));
    for (const Garbage& retired : all.expired_files) {
      const bool expired = std::ranges::contains(now.expired_files, retired.name, &Garbage::name);
      (expired ? report_.garbage_files : report_.retired_files) += retired.files;
      (expired ? report_.garbage_bytes : report_.retired_bytes) += retired.bytes;
    }
    for (const Garbage& staged : now.dead_transactions) {
      if (staged.name == head.commit.txn) continue;
      report_.garbage_files += staged.files;
      report_.garbage_bytes += staged.bytes;
    }
    return {};
  }

  void Advise() {
    const std::string table = ShellWord(table_.label());
    if (report_.unfinished) report_.commands.push_back("skep recover " + table);
    if (report_.obstacle.empty() && !report_.is_exempt &&
        (report_.counts.surplus() > 0 || worth_rewriting_)) {
      std::string command = "skep compact " + table;
      if (!options_.where.empty()) command += " --where " + ShellWord(options_.where);
      if (options_.min_age) command += " --min-age " + FormatDuration(*options_.min_age);
      if (options_.target_bytes > 0)
        command += " --target-size " + std::to_string(options_.target_bytes);
      if (report_.counts.surplus() == 0) command += " --method rewrite";
      report_.commands.push_back(std::move(command));
    }
    if (!report_.leftovers.empty()) {
      report_.commands.push_back("skep vacuum " + table + " --remove-leftovers --older-than 7d");
    } else if (report_.garbage_files > 0) {
      report_.commands.push_back("skep vacuum " + table);
    }
  }

  const Context& context_;
  const InspectOptions& options_;
  const Table& table_;
  TableReport report_;
  MergeGoal goal_;
  MergeOptions merge_options_;
  std::unique_ptr<FormatMerger> merger_;  // Null if the table can never be compacted.
  bool worth_rewriting_ = false;
  Progress progress_;
};

}  // namespace

void FileCounts::Add(const FileCounts& other) {
  files += other.files;
  bytes += other.bytes;
  small_files += other.small_files;
  files_after += other.files_after;
  blocks += other.blocks;
  tiny_blocks += other.tiny_blocks;
}

Result<std::vector<TableReport>> Inspect(const Context& context, const InspectOptions& options) {
  std::vector<TableReport> reports;
  const Context run = WithStateIndex(context);
  TableTour tour(run, options.scope);
  SKEP_TRY(tour.Choose(options.target, BareName::kDatabase));
  SKEP_TRY(tour.VisitAll([&](const Table& table, const ChosenTable&) -> Result<void> {
    SKEP_ASSIGN(TableReport report, Inspection(run, options, table).Run());
    reports.push_back(std::move(report));
    return {};
  }));
  SKEP_TRY(tour.Finish());
  std::ranges::stable_sort(reports, std::greater(),
                           [](const TableReport& report) { return report.counts.surplus(); });
  return reports;
}

}  // namespace skep
