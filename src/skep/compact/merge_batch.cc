#include "skep/compact/merge_batch.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "skep/table/opening.h"

namespace skep {
namespace {

std::vector<std::string> PartitionsOf(const auto& items, const auto& partition_of) {
  std::set<std::string> names;
  for (const auto& item : items) names.insert(std::invoke(partition_of, item)->path);
  return {names.begin(), names.end()};
}

const Partition* PartitionOfShare(const BatchShare& share) { return share.group.partition; }

std::vector<TableFile> FilesToRemove(const Partition& partition, const Merge& merge) {
  const bool usual = partition.elsewhere.empty();
  std::vector<TableFile> files;
  for (const MergeFile& file : merge.inputs) {
    files.push_back({.path = usual ? JoinPath(merge.folder, NameOf(file.path)) : file.path,
                     .identity = file.identity,
                     .folder = usual ? "" : merge.folder});
  }
  files.append_range(ChecksumsOf(partition, files));
  return files;
}

// For each output, the conflict if one of the files that it replaces has changed.
Result<std::vector<Result<void>>> FindChanges(const CompactionJob& job,
                                              std::span<const MergedOutput> outputs) {
  std::vector<std::string> paths;
  for (const MergedOutput& output : outputs) {
    for (const TableFile& file : output.removed)
      paths.push_back(JoinPath(job.table.location, file.path));
  }
  SKEP_ASSIGN(const Identities found, job.context.store->StatAll(paths));
  std::vector<Result<void>> changes(outputs.size());
  std::size_t i = 0;
  for (const auto& [output, change] : std::views::zip(outputs, changes)) {
    for (const TableFile& file : output.removed) {
      if (change && found[i] != file.identity) {
        change =
            Fail(ErrorCode::kConflict, paths[i] + " was changed or deleted while it was merged",
                 "run the command again");
      }
      ++i;
    }
  }
  return changes;
}

}  // namespace

// What one thread makes of one share.
struct MergeBatch::Lane {
  double ratio = 1;
  std::vector<MergedOutput> outputs;
  std::vector<LeftFile> damaged;
  std::vector<Error> lost;
};

MergeBatch::MergeBatch(const CompactionJob& job, const std::optional<Log>& log,
                       std::vector<BatchShare> shares)
    : job_(job),
      shares_(std::move(shares)),
      transaction_(
          BeginTransaction(job.context, job.table, log,
                           {.placement = {.relocates = job.relocates,
                                          .expected = PartitionsOf(shares_, PartitionOfShare)}})) {}

Result<void> MergeBatch::MergeAll(MergeRunner& runner, double& ratio) {
  const double first_ratio = ratio;
  std::vector<Lane> lanes(shares_.size(), {.ratio = first_ratio});
  auto merged = runner.SideBySide(shares_.size(), [&](std::size_t i) -> Result<void> {
    BatchShare& share = shares_[i];
    while (share.files > 0 && !share.group.runs.Peek(lanes[i].ratio).empty()) {
      auto step = MergeNextRun(runner, share, lanes[i]);
      share.has_failed = !step;
      SKEP_TRY(std::move(step));
    }
    return {};
  });
  for (Lane& lane : lanes) {
    if (lane.ratio != first_ratio) ratio = lane.ratio;
    outputs_.append_range(lane.outputs | std::views::as_rvalue);
    damaged_.append_range(lane.damaged);
    lost_.append_range(lane.lost);
  }
  return merged;
}

// Or learns how to cut it better.
Result<void> MergeBatch::MergeNextRun(MergeRunner& runner, BatchShare& share, Lane& lane) {
  RunCutter& runs = share.group.runs;
  const auto run = runs.Peek(lane.ratio);
  MergedOutput output{.partition = share.group.partition, .merge = share.group.model};
  output.merge.inputs.assign_range(run);
  output.removed = FilesToRemove(*output.partition, output.merge);
  auto staged = runner.Stage(output.merge, transaction_);
  if (!staged) return LearnFromFailure(runner, output, staged.error(), runs, lane);
  output.file = *std::move(staged);

  if (!job_.context.dry_run && job_.goal.files == 0 && !runs.IsLast(run)) {
    // A little under the truth, so that a run which was too short must grow.
    constexpr double kCaution = 0.98;
    const std::int64_t bytes = output.file.identity.size;
    lane.ratio = kCaution * static_cast<double>(bytes) / static_cast<double>(TotalBytes(run));
    // A second compaction would merge it again.
    if (job_.goal.IsSmall(bytes)) {
      runner.Expect(TotalBytes(run));
      return transaction_.Discard(output.file);
    }
  }
  for (TableFile& input : std::span(output.removed).first(run.size()))
    input.merged_into = output.file.staged;
  lane.outputs.push_back(std::move(output));
  share.files -= std::ssize(run);
  runs.Take(run);
  return {};
}

// Succeeds if the group can go on.
Result<void> MergeBatch::LearnFromFailure(MergeRunner& runner, const MergedOutput& output,
                                          Error error, RunCutter& runs, Lane& lane) const {
  std::vector<LeftFile> damaged;
  if (error.code == ErrorCode::kCorrupt) {
    auto found = runner.FindDamaged(output.merge);
    if (!found) error = found.error();
    damaged = std::move(found).value_or(damaged);
  }
  if (error.code == ErrorCode::kCorrupt || error.code == ErrorCode::kNotFound) {
    SKEP_ASSIGN(const auto changes, FindChanges(job_, std::span(&output, 1)));
    if (!changes.front()) error = changes.front().error();
  }
  if (error.code == ErrorCode::kConflict) {
    lane.lost.push_back(std::move(error));
    runs.Take(output.merge.inputs);
    return {};
  }
  if (error.code != ErrorCode::kCorrupt) return Failure(std::move(error));
  if (damaged.empty()) {
    error.at = JoinPath(job_.table.location, output.merge.folder);
    error.hint = "try another --method";
    return Failure(std::move(error));
  }
  lane.damaged.append_range(damaged);
  runs.Drop(damaged | std::views::transform(&LeftFile::path) | std::ranges::to<std::vector>());
  return {};
}

Change MergeBatch::MakeChange() const {
  Change change{.operation = operation::kCompact,
                .keeps_rest_of = PartitionsOf(outputs_, &MergedOutput::partition)};
  for (const MergedOutput& output : outputs_) {
    change.added.push_back(output.file);
    change.removed.append_range(output.removed);
  }
  change.plan = [this](const Entry&, Entry& next) -> Result<bool> {
    SKEP_ASSIGN(const auto changes, FindChanges(job_, outputs_));
    for (const Result<void>& unchanged : changes) SKEP_TRY(unchanged);
    next.same_rows = true;
    next.retain = job_.retain();
    if (job_.options.not_bucketed) next.table.settings[setting::kNotBucketed] = "true";
    return true;
  };
  return change;
}

Result<bool> MergeBatch::DropChangedOutputs() {
  SKEP_ASSIGN(const auto changes, FindChanges(job_, outputs_));
  std::vector<MergedOutput> all = std::exchange(outputs_, {});
  for (const auto& [output, unchanged] : std::views::zip(all, changes)) {
    if (unchanged) {
      outputs_.push_back(std::move(output));
    } else {
      lost_.push_back(unchanged.error());
    }
  }
  return outputs_.size() < all.size();
}

Result<void> MergeBatch::Commit() {
  while (!outputs_.empty()) {
    auto entry = transaction_.Commit(MakeChange());
    if (!entry.Is(ErrorCode::kConflict)) {
      SKEP_ASSIGN(entry_, std::move(entry));
      return {};
    }
    SKEP_ASSIGN(const bool has_dropped, DropChangedOutputs());
    was_overtaken_ = has_dropped && !transaction_.is_open();
    if (!has_dropped || was_overtaken_) return Failure(entry.error());
  }
  return {};
}

std::string MergeBatch::DropFailed() {
  const auto failed = std::ranges::find_if(shares_, &BatchShare::has_failed);
  const std::string folder = failed != shares_.end() ? failed->group.model.folder : "";
  std::erase_if(shares_,
                [&](const BatchShare& share) { return share.has_failed || job_.relocates; });
  return JoinPath(job_.table.location, folder);
}

std::vector<PlannedGroup> MergeBatch::TakeUnfinished() {
  std::vector<PlannedGroup> groups;
  for (BatchShare& share : shares_) {
    if (share.group.runs.HasWork()) groups.push_back(std::move(share.group));
  }
  return groups;
}

std::vector<LeftFile> MergeBatch::FindStuckInputs() const {
  std::vector<LeftFile> stuck;
  for (const MergedOutput& output : outputs_) {
    for (const MergeFile& file : output.merge.inputs) {
      const auto removable = job_.context.store->CheckRemovable(std::span(&file.path, 1));
      if (removable) continue;
      if (auto left = Leave(file.path, removable.error()))
        stuck.push_back({.path = file.path, .reason = std::move(left->reason)});
    }
  }
  return stuck;
}

std::vector<PlannedGroup> MergeBatch::GroupsToRedo(bool alone,
                                                   std::span<const LeftFile> without) const {
  const std::vector paths(std::from_range, without | std::views::transform(&LeftFile::path));
  std::vector<PlannedGroup> groups;
  for (const MergedOutput& output : outputs_) {
    Merge model = output.merge;
    RunCutter runs(std::exchange(model.inputs, {}), {.files = 1});
    runs.Drop(paths);
    if (!runs.HasWork()) continue;
    groups.push_back({.partition = output.partition,
                      .model = std::move(model),
                      .runs = std::move(runs),
                      .goes_alone = alone});
  }
  return groups;
}

std::int64_t MergeBatch::parts() const {
  if (job_.relocates) return std::ssize(PartitionsOf(shares_, PartitionOfShare));
  return std::ssize(outputs_) + std::ranges::count_if(shares_, &BatchShare::has_failed);
}

}  // namespace skep
