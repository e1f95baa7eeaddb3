#include "skep/ops/analyze.h"

#include <atomic>
#include <map>
#include <ranges>
#include <set>

#include <arrow/record_batch.h>

#include "skep/base/text.h"
#include "skep/base/thread_pool.h"
#include "skep/commit/publish.h"
#include "skep/commit/unchecked_statistics.h"
#include "skep/format/data_file.h"
#include "skep/format/file_traits.h"
#include "skep/table/kinds.h"
#include "skep/table/listing.h"
#include "skep/table/opening.h"
#include "skep/table/summary.h"

namespace skep {
namespace {

Result<std::int64_t> CountRowsOfFile(const Context& context, const std::string& path,
                                     const TableDefinition& definition) {
  SKEP_TRY(context.CheckStop());
  SKEP_ASSIGN(auto file, context.store->Open(path));
  if (IsColumnar(definition.format)) {
    SKEP_ASSIGN(const FileTraits traits, ReadTraits(*file, path, definition.format));
    if (traits.rows) return *traits.rows;
  }
  SKEP_ASSIGN(const auto reader, OpenDataFile(std::move(file), path, definition, TimeZone()));
  std::int64_t rows = 0;
  while (true) {
    SKEP_TRY(context.CheckStop());
    SKEP_ASSIGN(const auto batch, reader->Next());
    if (!batch) return rows;
    rows += batch->num_rows();
  }
}

// Hive answers count(*) from the figures, so none may outlive its files. Every commit removes those
// of its partitions after its commit point. So a figure is right if the log shows no such commit
// once it has been stored; any other is taken back.
class Analysis {
 public:
  Analysis(const Context& context, const Table& table, Log log, const AnalyzeOptions& options)
      : context_(context), table_(table), log_(std::move(log)), options_(options) {}

  Result<void> Run(const PartitionFilter& filter) {
    SKEP_ASSIGN(const Tip tip, Settle(log_));
    seen_ = tip.head.commit.number;
    SKEP_ASSIGN(const auto partitions, ListSnapshot(context_, table_, filter));
    if (partitions.empty() && !options_.where.empty())
      return Fail(ErrorCode::kNotFound,
                  table_.label() + " has no partition with " + options_.where);
    for (const Partition& partition : partitions) SKEP_TRY(Measure(partition));
    if (options_.where.empty()) AddUp();
    SKEP_TRY(NoteChanges(filter, partitions));
    if (!changed_.empty()) figures_.erase("");
    for (const std::string& name : changed_) figures_.erase(name);

    StagingArea note(log_, {});
    SKEP_TRY(NoteUncheckedStatistics(note,
                                     figures_ | std::views::keys | std::ranges::to<std::vector>()));
    auto stored = table_.metastore->SetStatistics(figures_);
    if (stored) stored = NoteChanges(filter, partitions);
    if (!stored) changed_.insert_range(figures_ | std::views::keys);
    if (!changed_.empty()) {
      SKEP_TRY(WithState(TakeBack(), "the statistics may be out of date; run ANALYZE TABLE again"));
    }
    note.Clear();
    SKEP_TRY(WithState(std::move(stored), "these partitions have no statistics"));
    if (!changed_.empty()) context_.notify("what has changed meanwhile is left without statistics");
    return {};
  }

 private:
  Result<void> Measure(const Partition& partition) {
    Statistics& figures = figures_[partition.path];
    figures = {.files = std::ssize(partition.files), .bytes = partition.bytes()};
    if (!options_.counts_rows) return {};
    const TableDefinition definition = partition.own.AppliedTo(table_.definition);
    // Text is read whole, which takes memory.
    const int threads = definition.format == FileFormat::kText ? 1 : context_.store->concurrency();
    std::atomic<std::int64_t> rows = 0;
    auto counted = ParallelFor(partition.files.size(), threads, [&](std::size_t i) -> Result<void> {
      const TableFile& file = partition.files[i];
      if (file.identity.size == 0) return {};
      SKEP_ASSIGN(const std::int64_t own,
                  CountRowsOfFile(context_, JoinPath(table_.location, file.path), definition));
      rows += own;
      return {};
    });
    figures.rows = rows;
    if (counted.Is(ErrorCode::kNotFound)) changed_.insert(partition.path);
    return Tolerate(ErrorCode::kNotFound, std::move(counted));
  }

  void AddUp() {
    Statistics whole;
    if (options_.counts_rows) whole.rows = 0;
    for (const Statistics& figures : figures_ | std::views::values) {
      whole.files += figures.files;
      whole.bytes += figures.bytes;
      if (whole.rows) *whole.rows += figures.rows.value_or(0);
    }
    figures_[""] = whole;
  }

  // The listing shows what other tools have done, and the log what a commit is about to do.
  Result<void> NoteChanges(const PartitionFilter& filter, std::span<const Partition> measured) {
    SKEP_ASSIGN(const auto now, ListPartitions(*context_.store, table_,
                                               [&](auto values) { return filter.Admits(values); }));
    std::map<std::string, const std::vector<TableFile>*> files;
    for (const Partition& partition : measured) files[partition.path] = &partition.files;
    for (const Partition& partition : now) {
      const auto before = files.extract(partition.path);
      if (!before || *before.mapped() != partition.files) changed_.insert(partition.path);
    }
    changed_.insert_range(files | std::views::keys);
    SKEP_ASSIGN(const Head head, log_.ReadHead());
    SKEP_ASSIGN(const auto commits, log_.CommitsAfter(seen_, head.commit, AtGap::kFail));
    for (const Entry& commit : commits)
      changed_.insert_range(commit.partitions | std::views::transform(&PartitionMove::name));
    return {};
  }

  Result<void> TakeBack() {
    std::vector<std::string> names;
    for (const std::string& name : changed_) {
      if (!name.empty() && figures_.contains(name)) names.push_back(name);
    }
    return table_.metastore->Prepare(names, log_.directory);
  }

  const Context& context_;
  const Table& table_;
  const Log log_;
  const AnalyzeOptions& options_;
  std::int64_t seen_ = 0;  // The last commit before the listing.
  std::map<std::string, Statistics> figures_;
  std::set<std::string> changed_;
};

}  // namespace

Result<bool> Analyze(const Context& context, const AnalyzeOptions& options) {
  SKEP_ASSIGN(const Table table, FindTable(context, options.table));
  SKEP_ASSIGN(const auto filter,
              PartitionFilter::Parse(options.where, table.definition.partition_keys));
  SKEP_ASSIGN(const TableSettings settings, LoadSettings(context, table));
  if (!table.metastore) {
    context.notify("ANALYZE TABLE is passed over: only a metastore keeps statistics");
    return false;
  }
  SKEP_ASSIGN(const bool relocates, Relocates(table, settings));
  if (relocates) {
    context.notify("ANALYZE TABLE is passed over: " + table.label() +
                   " relocates, and storing statistics could take back another writer's switch");
    return false;
  }
  SKEP_ASSIGN(const auto sample, SampleDirectories(*context.store, table.location));
  SKEP_TRY(CheckFilesAreRows(*context.store, table.location, sample));
  if (context.dry_run) return true;
  SKEP_ASSIGN(Log log, OpenForWriting(context, table));
  SKEP_TRY(Analysis(context, table, std::move(log), options).Run(filter));
  return true;
}

}  // namespace skep
