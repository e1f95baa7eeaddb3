#include "skep/ops/compact.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/ops/internal/compaction_scope.h"
#include "skep/ops/internal/merging.h"
#include "skep/ops/internal/summary.h"
#include "skep/ops/internal/write_setup.h"
#include "skep/storage/path.h"
#include "skep/table/kinds.h"

namespace skep {
namespace {

class Compaction {
 public:
  Compaction(const Context& context, const CompactOptions& options, const Table& table,
             const TableSettings& settings, const FormatMerger& merger, CompactSummary& total)
      : context_(context),
        options_(options),
        table_(table),
        settings_(settings),
        merger_(merger),
        goal_{
            .target_bytes = options.target_bytes > 0 ? options.target_bytes : settings.target_bytes,
            .files = options.files},
        merging_(context, merger, options.verify),
        total_(total) {}

  Result<void> Run() {
    SKEP_ASSIGN(const auto filter,
                PartitionFilter::Parse(options_.where, table_.definition.partition_keys));
    if (table_.identity.OwnsLog() && !context_.dry_run) {
      SKEP_ASSIGN(log_, OpenForWriting(context_, table_));
    }
    SKEP_ASSIGN(const auto partitions, ListSnapshot(context_, table_, filter));
    for (const Partition& partition : partitions) {
      SKEP_TRY(CheckPlainPartition(table_, partition, settings_.not_bucketed));
      for (const auto& [directory, files] : Candidates(partition))
        merging_.Expect(TotalBytes(files));
    }
    for (const Partition& partition : partitions) {
      const std::int64_t commits_before = total_.commits;
      for (auto& [directory, files] : Candidates(partition)) {
        SKEP_TRY(CompactDirectory(partition, directory, std::move(files)));
      }
      if (total_.commits > commits_before && !partition.path.empty()) total_.write.partitions += 1;
    }
    return lost_;
  }

 private:
  std::map<std::string, MergeGroup> Candidates(const Partition& partition) const {
    auto directories = FilesByDirectory(context_, table_, partition, options_.min_age);
    if (!options_.codec.empty()) return directories;
    for (auto& [directory, files] : directories) {
      if (goal_.files == 0) {
        std::erase_if(files,
                      [&](const MergeFile& file) { return !goal_.IsSmall(file.identity.size); });
      }
      if (options_.method != MergeMethod::kRewrite &&
          std::ssize(files) <= std::max<std::int64_t>(goal_.files, 1))
        files.clear();
    }
    return directories;
  }

  void Report(const LeftFile& file) {
    total_.left.push_back(file);
    if (options_.on_left) options_.on_left(file);
  }

  Result<void> CompactDirectory(const Partition& partition, const std::string& directory,
                                MergeGroup files) {
    SKEP_TRY(context_.CheckStop());
    MergeGroup own;
    for (MergeFile& file : files) {
      if (const auto checked = CheckNotLinked(*context_.store, file.path); checked) {
        own.push_back(std::move(file));
      } else {
        SKEP_ASSIGN(const LeftFile left, Leave(file.path, checked.error()));
        Report(left);
      }
    }
    const SurveyRules rules{.format = table_.definition.format,
                            .recompress = !options_.codec.empty(),
                            .mend_blocks = options_.method == MergeMethod::kRewrite,
                            .no_header = options_.no_header || !table_.name.empty()};
    SKEP_ASSIGN(SurveyedFiles surveyed,
                SurveyFiles(*context_.store, merger_, std::move(own), rules));
    for (const LeftFile& file : surveyed.left) Report(file);
    for (Batcher& batcher : PlanMerges(std::move(surveyed.groups), goal_)) {
      while (!batcher.Peek(ratio_).empty()) SKEP_TRY(Step(partition, directory, batcher));
    }
    return {};
  }

  // Commits the batcher's next run, or learns how to cut it better.
  Result<void> Step(const Partition& partition, const std::string& directory, Batcher& batcher) {
    const auto run = batcher.Peek(ratio_);
    const auto outcome =
        Write(partition, directory, run, /*may_be_small=*/goal_.files > 0 || batcher.IsLast(run));
    if (outcome) {
      if (*outcome) batcher.Take(run);
      return {};
    }
    Error error = outcome.error();
    if (error.code == ErrorCode::kCorrupt || error.code == ErrorCode::kNotFound) {
      if (const auto unchanged = CheckUnchanged(run); !unchanged) error = unchanged.error();
    }
    if (error.code == ErrorCode::kConflict) {
      if (lost_) lost_ = Failure(error);
      batcher.Take(run);
      return {};
    }
    if (error.code != ErrorCode::kCorrupt) return Failure(error);
    SKEP_ASSIGN(const auto damaged, merging_.FindDamaged(run));
    if (damaged.empty()) {
      error.at = JoinPath(table_.location, directory);
      error.hint = "try another --method";
      return Failure(error);
    }
    std::vector<std::string> paths;
    for (const LeftFile& file : damaged) {
      Report(file);
      paths.push_back(file.path);
    }
    batcher.Drop(paths);
    return {};
  }

  Result<void> CheckUnchanged(std::span<const MergeFile> run) const {
    for (const MergeFile& file : run) {
      const auto found = context_.store->Stat(file.path);
      if (!found && !found.Is(ErrorCode::kNotFound)) return Failure(found.error());
      if (!found || found->identity != file.identity) {
        return Fail(ErrorCode::kConflict, file.path + " was changed or deleted while it was merged",
                    "run the command again");
      }
    }
    return {};
  }

  // False if the output came out so small that a second run would merge it again.
  Result<bool> Write(const Partition& partition, const std::string& directory,
                     std::span<const MergeFile> run, bool may_be_small) {
    const std::int64_t input_bytes = TotalBytes(run);
    PendingCommit commit(context_, table_, log_);
    if (context_.dry_run) {
      SKEP_TRY(commit.TakeOver({}, {.size = input_bytes}, 0, directory, {}));
    } else {
      SKEP_ASSIGN(const std::int64_t bytes, merging_.Stage(run, directory, commit));
      log_ = *commit.log();
      const bool too_small = !may_be_small && goal_.IsSmall(bytes);
      // A little under the truth, so that a run which was too short must grow.
      constexpr double kCaution = 0.98;
      if (!may_be_small)
        ratio_ = kCaution * static_cast<double>(bytes) / static_cast<double>(input_bytes);
      if (too_small) {
        merging_.Expect(input_bytes);
        return false;
      }
    }
    const Duration staged_at = context_.runtime->Uptime();
    const auto plan = [&](const Entry&, Entry& next) -> Result<bool> {
      SKEP_TRY(CheckUnchanged(run));
      for (const MergeFile& file : run) {
        next.removed.push_back(
            {.path = JoinPath(directory, NameOf(file.path)), .identity = file.identity});
      }
      next.removed.append_range(ChecksumsOf(partition, next.removed));
      next.same_rows = true;
      next.retain = options_.retain.value_or(settings_.retain);
      if (options_.not_bucketed) next.table.settings[setting::kNotBucketed] = "true";
      return true;
    };
    SKEP_ASSIGN(const auto entry, commit.Commit(operation::kCompact, plan));
    WriteSummary summary = Summarize(table_, *entry);
    summary.commit_time = context_.runtime->Uptime() - staged_at;
    total_.commits += 1;
    Accumulate(summary, total_.write);
    if (options_.on_output) options_.on_output(summary);
    return true;
  }

  const Context& context_;
  const CompactOptions& options_;
  const Table& table_;
  const TableSettings& settings_;
  const FormatMerger& merger_;
  const MergeGoal goal_;
  Merging merging_;
  CompactSummary& total_;
  std::optional<Log> log_;
  double ratio_ = 1;   // Of the latest full output's size to that of its inputs.
  Result<void> lost_;  // The first conflict.
};

Result<CompactSummary> Run(const Context& context, const CompactOptions& options,
                           CompactSummary& total) {
  if (options.files > 0 && options.target_bytes > 0) {
    return Fail(ErrorCode::kUsage, "--files and --target-size exclude each other");
  }
  SKEP_ASSIGN(Table table, FindTable(context, options.table, Detail::kLayout));
  SKEP_ASSIGN(const TableSettings settings, PrepareTable(context, table, options.not_bucketed));
  const bool copies = options.method == MergeMethod::kCopy;
  const MergeOptions merge{
      .method = options.method,
      .codec = copies ? options.codec : StatedCodec(table, options.codec, settings),
      .memory_bytes = context.memory_bytes};
  SKEP_ASSIGN(const auto merger, FormatMerger::Make(*context.store, table.definition, merge));
  total.write.table = table.label();
  SKEP_TRY(Compaction(context, options, table, settings, *merger, total).Run());
  return total;
}

}  // namespace

Result<CompactSummary> Compact(const Context& context, const CompactOptions& options) {
  CompactSummary total;
  auto summary = Run(context, options, total);
  return WithState(std::move(summary), fmt::format("this run has changed no row, and merged {}",
                                                   Count(total.write.files_removed, "file")));
}

}  // namespace skep
