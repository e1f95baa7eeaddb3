#include "skep/load/load.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/commit/batches.h"
#include "skep/commit/keys.h"
#include "skep/commit/publish.h"
#include "skep/input/inputs.h"
#include "skep/load/adopting.h"
#include "skep/load/new_table.h"
#include "skep/load/on_workers.h"
#include "skep/load/replacement.h"
#include "skep/shape/record_query.h"
#include "skep/storage/path.h"
#include "skep/table/kinds.h"
#include "skep/table/opening.h"
#include "skep/table/spellings.h"
#include "skep/table/summary.h"
#include "skep/table/zone.h"
#include "skep/write/setup.h"

namespace skep {
namespace {

bool HasOnlyNullPartitions(const Entry& entry) {
  const auto is_null = [](std::string_view name) {
    const auto segment = ParsePartitionSegment(name);
    return segment && !segment->value;
  };
  return !entry.added.empty() && std::ranges::all_of(entry.added, [&](const StagedFile& file) {
    const std::string folder = FolderOf(file);
    return std::ranges::any_of(Split(folder, '/'), is_null);
  });
}

class Loader {
 public:
  Loader(const Context& context, const AppendOptions& options, const OverwriteOptions* overwrite,
         Table table)
      : context_(context), options_(options), overwrite_(overwrite), table_(std::move(table)) {}

  Result<WriteSummary> Run() {
    SKEP_ASSIGN(settings_, PrepareTable(context_, table_, options_.write.not_bucketed));
    std::optional<Log> log;
    if (table_.identity.OwnsLog()) {
      SKEP_ASSIGN(log, context_.dry_run ? *table_.identity.log : OpenForWriting(context_, table_));
      SKEP_TRY(LookUpRepeat(*log));
      if (earlier_ || has_landed_) return Skipped();
    }
    StagingOptions staging;
    SKEP_ASSIGN(staging.scratch_parent, ChooseScratch());
    if (overwrite_ != nullptr) {
      SKEP_ASSIGN(relocates_, Relocates(table_, settings_));
    }
    staging.placement.relocates = relocates_;
    Transaction commit = BeginTransaction(context_, table_, std::move(log), std::move(staging));
    SKEP_TRY(options_.adopt ? Adopt(commit) : Write(commit));
    if (written_.rows == 0 && overwrite_ != nullptr && !overwrite_->allow_empty) {
      return Fail(ErrorCode::kBadInput, "the input has no rows, as when its producer has died",
                  "pass --allow-empty if that is meant");
    }
    const auto plan = [&](const Entry& parent, Entry& next) {
      return Plan(commit.log(), parent, next);
    };
    SKEP_ASSIGN(const auto entry,
                commit.Commit({.operation = overwrite_ != nullptr ? operation::kOverwrite
                                                                  : operation::kAppend,
                               .added = std::move(written_.files),
                               .rejected = std::move(written_.reject_files),
                               .plan = plan}));
    if (earlier_ || has_landed_) return Skipped();

    WriteSummary summary = Summarize(table_, entry.value_or(Entry()));
    summary.created = table_.is_new && entry;
    summary.commit_time = commit.commit_time();
    ReportUnknownFields(context_, written_.unknown_fields, summary.unknown_fields);
    summary.filtered_records = written_.uneven.filtered;
    if (entry) ReportNullPartitions(context_, *entry);
    return summary;
  }

 private:
  Result<void> LookUpRepeat(const Log& log) {
    if (options_.idempotency_key.empty() && options_.batch.query.empty()) return {};
    SKEP_ASSIGN(const Tip tip, context_.dry_run ? log.ReadTip() : Settle(log));
    SKEP_ASSIGN(has_landed_, HasLanded(tip.entry.table, options_.batch));
    if (options_.idempotency_key.empty()) return {};
    const auto found = FindKey(log, tip.entry.table, options_.idempotency_key);
    // This look only saves work. The plan's decides, and reports what goes wrong.
    if (found) earlier_ = *found;
    return {};
  }

  WriteSummary Skipped() const {
    return {.table = table_.label(),
            .commit = earlier_.transform([](const CommitId& id) { return id.number; }),
            .skipped = true,
            .location = table_.location};
  }

  Result<std::string> ChooseScratch() const {
    if (options_.write.staging_parent.empty() || !context_.store->CheckCanMove(table_.location))
      return {};
    SKEP_ASSIGN(std::string parent, context_.store->Canonical(options_.write.staging_parent));
    SKEP_TRY(CheckNotInsideTable(context_, JoinPath(parent, "staging")));
    return parent;
  }

  Result<void> BeginReplacement(const Transaction& commit, const Partitioner& partitioner) {
    if (overwrite_ == nullptr) return {};
    const auto is_other_file = [&](const std::string& name) {
      const auto path = context_.store->Canonical(name);
      const auto found = path ? context_.store->Stat(*path) : Failure(path.error());
      // A pipe has no size.
      return name != "-" && found && (found->is_directory || found->identity.size > 0) &&
             !IsOwnTable(name);
    };
    replacement_.emplace(
        context_, table_,
        ReplacementRules{.fixed = partitioner.fixed_keys(),
                         .drop_missing = overwrite_->drop_missing,
                         .not_bucketed = settings_.not_bucketed,
                         .relocates = relocates_,
                         .may_read_table = !options_.input.run.empty() || options_.input.rows ||
                                           !options_.write.query.empty() ||
                                           !std::ranges::all_of(options_.inputs, is_other_file),
                         .files_read = overwrite_->files_read});
    return replacement_->Begin(context_.dry_run ? nullptr : commit.log());
  }

  bool IsOwnTable(const std::string& input) const {
    if (const auto name = TableName::Parse(input); name && name->ToString() == table_.name)
      return true;
    const auto path = context_.store->Canonical(input);
    return path && (IsWithin(*path, table_.location) || IsWithin(table_.location, *path) ||
                    OwnerOfRelocated(*path) == table_.location);
  }

  // An overwrite learns only in its plan which files stay.
  Result<void> Follow(TableConventions conventions) {
    conventions_ = std::move(conventions);
    return overwrite_ != nullptr ? Result<void>() : CheckNoneStays(table_, conventions_, {});
  }

  // Each such overwrite would move the table's times by the zone's offset.
  Result<void> CheckSparkReadTimesRight() const {
    const auto is_own = [&](const std::string& path) { return IsOwnTable(path); };
    SKEP_ASSIGN(const TimeZone zone, TimeZone::Find(conventions_.files.wall_clock_zone));
    if (overwrite_ == nullptr || ZonelessTimesOf(table_, settings_) != ZonelessTimes::kAllLocal ||
        zone.name() == "UTC" || !HasDisputedTimes(table_, conventions_.files) ||
        std::ranges::none_of(overwrite_->files_read, is_own))
      return {};
    return Fail(
        ErrorCode::kRefused,
        fmt::format("Spark has read the times of {} as UTC, but they are the wall clock in {}",
                    table_.label(), zone.name()),
        "pass --timezone UTC to store them as they were");
  }

  // Files may lack columns where that replaces no value by NULL: in an append, and where they are
  // the table's own, from before a column was added.
  bool FilesMayLackColumns() const {
    if (options_.input.rows) return false;
    const auto is_own = [&](const std::string& name) { return IsOwnTable(name); };
    return overwrite_ == nullptr ||
           (!options_.inputs.empty() && std::ranges::all_of(options_.inputs, is_own));
  }

  // `inputs` are needed only without --input-columns.
  Result<void> PrepareQuery(Inputs* inputs) {
    const WriteOptions& write = options_.write;
    SKEP_ASSIGN(std::vector<Field> columns, ParseInputColumns(write));
    if (write.query.empty() || query_) return {};
    if (columns.empty()) {
      SKEP_ASSIGN(columns, inputs->Declare(ChooseValues(write, settings_)));
    }
    const std::size_t count = columns.size();
    SKEP_ASSIGN(query_,
                RecordQuery::Parse(context_, write, table_.name, std::move(columns), count));
    return {};
  }

  Result<TableDefinition> InferTable(Inputs& inputs) {
    SKEP_TRY(PrepareQuery(&inputs));
    InferredFields fields;
    if (query_) {
      SKEP_ASSIGN(fields.columns,
                  query_->ResultColumns(ChooseZone(table_, options_.write, settings_)));
    } else {
      SKEP_ASSIGN(fields, inputs.Infer(ChooseValues(options_.write, settings_)));
    }
    return DefineTable(options_.write, std::move(fields));
  }

  // Only now, since the query or its input may read the table that is being replaced.
  Result<WrittenRows> StageThroughQuery(Inputs& inputs, WriteSetup setup, Staging& staging) {
    SKEP_TRY(PrepareQuery(&inputs));
    const ValueOptions values = query_->ValuesForInput(setup.values);
    setup.values.null_text.clear();
    Detour detour{
        .input = {.table = {.columns = query_->input()}, .conventions = setup.writer.conventions}};
    SKEP_ASSIGN(detour.input.partitioner, Partitioner::Make(detour.input.table, {}, values));
    const bool needs_all = overwrite_ != nullptr && !options_.input.allow_missing_columns;
    SKEP_ASSIGN(detour.shape, query_->Start(setup, needs_all));
    setup.writer.watched_columns = query_->DeclaredNames();
    setup.writer.memory_bytes -= QueryMemory(context_, options_.write);
    return inputs.Stage(values, setup.writer, staging, &detour);
  }

  Result<void> Write(Transaction& commit) {
    InputOptions input = options_.input;
    // A new table has the columns of all its inputs together.
    if (table_.is_new || FilesMayLackColumns()) input.allow_missing_columns = true;
    const auto open = [&] {
      return Inputs::Open(context_, options_.inputs, options_.write.input_format, input);
    };
    std::unique_ptr<Inputs> inputs;
    if (table_.is_new) {
      SKEP_ASSIGN(inputs, open());
      SKEP_ASSIGN(table_.definition, InferTable(*inputs));
    } else if (!options_.write.input_columns.empty()) {
      SKEP_TRY(PrepareQuery(nullptr));
    }
    SKEP_ASSIGN(
        WriteSetup setup,
        SetUpWrite(context_, table_, query_ ? query_->OptionsForTable() : options_.write, settings_,
                   /*has_record_times=*/false));
    SKEP_TRY(Follow(setup.conventions));
    if (table_.metastore) {
      setup.writer.own_definition = [&](const std::string& partition) {
        return commit.DefinitionFor(partition, table_.definition);
      };
    }
    SKEP_TRY(BeginReplacement(commit, *setup.writer.partitioner));
    if (options_.workers) {
      if (!options_.write.query.empty())
        return Fail(ErrorCode::kUsage, "a query of the input cannot run on workers");
      SKEP_TRY(CheckSparkReadTimesRight());
      if (!inputs && input.rows) {
        SKEP_ASSIGN(inputs, open());
        SKEP_TRY(inputs->CheckColumns(setup.values, setup.writer));
      }
      SKEP_ASSIGN(written_, StageOnWorkers(context_, table_, options_, setup, relocates_, commit));
      return {};
    }
    if (!inputs) {
      SKEP_ASSIGN(inputs, open());
    }
    SKEP_ASSIGN(written_, options_.write.query.empty()
                              ? inputs->Stage(setup.values, setup.writer, commit)
                              : StageThroughQuery(*inputs, setup, commit));
    if (overwrite_ != nullptr && !written_.unknown_fields.empty() &&
        std::ranges::any_of(options_.inputs,
                            [&](const std::string& name) { return IsOwnTable(name); })) {
      return Fail(ErrorCode::kRefused,
                  "some of the table's files have the column " +
                      Quote(written_.unknown_fields.begin()->first) +
                      ", which rewriting them would lose",
                  "add the column to the table's definition first");
    }
    return options_.input.allow_missing_columns ? Result<void>() : written_.CheckNoneAbsent();
  }

  Result<void> Adopt(Transaction& commit) {
    if (table_.is_new) {
      SKEP_ASSIGN(table_.definition, CopyDefinition(context_, options_));
    }
    const ValueOptions values = ChooseValues(options_.write, settings_);
    // The files stay as they are, but their partitions' names are spelled anew.
    if (HasTimestamp(table_.definition.partition_keys))
      SKEP_TRY(ChooseZone(table_, options_.write, settings_).Require());
    SKEP_ASSIGN(const auto partitioner,
                MakePartitioner(table_, options_.write, values, /*has_record_times=*/false));
    SKEP_ASSIGN(auto conventions, FindConventions(*context_.store, table_, settings_, values));
    SKEP_TRY(Follow(std::move(conventions)));
    SKEP_TRY(BeginReplacement(commit, *partitioner));
    SKEP_ASSIGN(const auto files,
                InspectForAdoption(context_, table_, options_.inputs, partitioner->fixed_keys(),
                                   values.timezone.name(), conventions_.files));
    if (files.empty() && commit.log() != nullptr)
      SKEP_TRY(CheckNotAdoptedYet(context_, *commit.log(), options_.inputs));
    const std::int64_t target_bytes = options_.write.target_bytes;
    SKEP_ASSIGN(Adoption adoption,
                AdoptFiles(context_, table_, files,
                           target_bytes > 0 ? target_bytes : settings_.target_bytes,
                           options_.keep_adopted, commit));
    written_.rows = adoption.rows;
    written_.files = std::move(adoption.files);
    absorbed_ = std::move(adoption.absorbed);
    return {};
  }

  Result<bool> Plan(const Log* log, const Entry& parent, Entry& next) {
    if (next.rows() != written_.rows) {
      return Fail(ErrorCode::kCorrupt, "the new files have " + Count(next.rows(), "row") +
                                           ", but the input had " + Count(written_.rows, "row"));
    }
    next.absorbed = absorbed_;
    next.filtered_records = written_.uneven.filtered;
    if (context_.dry_run) log = nullptr;
    const bool keyed = log != nullptr && !options_.idempotency_key.empty();
    if (keyed) {
      SKEP_ASSIGN(earlier_, FindKey(*log, parent.table, options_.idempotency_key));
      if (earlier_) return false;
    }
    SKEP_ASSIGN(has_landed_, HasLanded(parent.table, options_.batch));
    if (has_landed_) return false;
    if (!options_.batch.query.empty()) TakeBatch(options_.batch, next);
    if (replacement_) {
      if (overwrite_->drop_missing && options_.write.partition.empty() &&
          HasOnlyNullPartitions(next)) {
        return Fail(ErrorCode::kBadInput,
                    "no row has a value for every partition key, so --drop-missing would drop all "
                    "real partitions",
                    "give the keys their values with --partition or --derive");
      }
      SKEP_TRY(replacement_->Plan(log, parent, next));
      next.retain = overwrite_->retain.value_or(settings_.retain);
      if (!next.added.empty()) SKEP_TRY(CheckNoneStays(table_, conventions_, next.removed));
    }
    SKEP_TRY(CheckNoSummaryOver(*context_.store, table_, next));
    SKEP_TRY(CheckOneSpelling(*context_.store, table_, next, /*replaces=*/overwrite_ != nullptr));
    if (options_.write.not_bucketed) next.table.settings[setting::kNotBucketed] = "true";
    if (keyed) {
      next.idempotency_key = options_.idempotency_key;
      SKEP_TRY(TakeKey(*log, next));
    }
    // An overwrite that finds nothing to empty still takes its key: a retry must not empty later
    // rows.
    return (keyed && replacement_) || !next.added.empty() || !next.removed.empty() ||
           !next.created_partitions.empty() || !next.dropped_partitions.empty();
  }

  const Context& context_;
  const AppendOptions& options_;
  const OverwriteOptions* overwrite_;
  Table table_;
  TableSettings settings_;
  TableConventions conventions_;
  bool relocates_ = false;
  std::optional<Replacement> replacement_;
  std::shared_ptr<RecordQuery> query_;
  WrittenRows written_;
  std::vector<TableFile> absorbed_;
  std::optional<CommitId> earlier_;  // The commit that has taken the idempotency key.
  bool has_landed_ = false;          // The stream's batch.
};

}  // namespace

Result<WriteSummary> Load(const Context& context, const AppendOptions& options,
                          const OverwriteOptions* overwrite) {
  constexpr std::size_t kLongestKey = 1024;
  if (options.idempotency_key.size() > kLongestKey) {
    return Fail(ErrorCode::kUsage,
                "--idempotency-key is longer than " + Count(kLongestKey, "byte"));
  }
  if (options.adopt) SKEP_TRY(CheckAdoptionFlags(options));
  SKEP_ASSIGN(Table table, FindTableOrPlace(context, options.write.table));
  return Loader(context, options, overwrite, std::move(table)).Run();
}

}  // namespace skep
