#include "skep/ops/ingest.h"

#include <algorithm>
#include <atomic>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/envelope/source_tables.h"
#include "skep/ingest/flags.h"
#include "skep/ingest/kafka_group.h"
#include "skep/ingest/kafka_settings.h"
#include "skep/ingest/kafka_source.h"
#include "skep/ingest/monitor.h"
#include "skep/ingest/preview.h"
#include "skep/ingest/setup.h"
#include "skep/ingest/survey.h"
#include "skep/table/kinds.h"
#include "skep/table/lineage.h"
#include "skep/table/opening.h"
#include "skep/table/spellings.h"
#include "skep/table/summary.h"

namespace skep {
namespace {

constexpr Duration kSweepInterval = std::chrono::minutes(10);
// A run to the end that is over by then has no use for a place in the group.
constexpr Duration kShortRun = std::chrono::seconds(3);

// In a dry run: for a table's columns, and for its rows.
constexpr std::int64_t kStudiedRecords = 1000;
constexpr std::int64_t kShownRecords = 10;

void Accumulate(const IngestSummary& commit, IngestSummary& total) {
  total.commits += 1;
  total.tombstones += commit.tombstones;
  total.skipped_records += commit.skipped_records;
  total.late_rows += commit.late_rows;
  Accumulate(commit.write, total.write);
  total.write.partitions = std::max(total.write.partitions, commit.write.partitions);
  total.lost.append_range(commit.lost);
  for (const OffsetRange& range : commit.consumed) {
    // Another worker may have had the partition in between.
    const auto earlier = std::ranges::find_if(total.consumed, [&](const OffsetRange& other) {
      return other.topic == range.topic && other.partition == range.partition &&
             other.to == range.from;
    });
    if (earlier == total.consumed.end()) {
      total.consumed.push_back(range);
    } else {
      earlier->to = range.to;
    }
  }
}

class Ingestion {
 public:
  Ingestion(const Context& context, const IngestOptions& options, IngestSummary& total)
      : context_(context),
        given_(options),
        total_(total),
        outages_(context, /*bounded=*/options.until_end || context.dry_run),
        monitor_(context, outages_, options.write.table),
        new_fields_(options.add_new_fields && !context.dry_run),
        new_input_fields_(/*adds=*/true) {}

  Result<IngestSummary> Run() {
    if (!given_.metrics.empty() && !context_.dry_run) SKEP_TRY(monitor_.Serve(given_.metrics));
    SKEP_TRY(given_.kafka.topic_pattern.empty() ? ReadTopics() : ReadPattern());
    return total_;
  }

 private:
  Result<void> ReadPattern() {
    SKEP_ASSIGN(pattern_, TopicPattern::Open(given_.kafka));
    return FollowPattern(
        context_, outages_, *pattern_,
        /*once=*/given_.until_end || context_.dry_run,
        [this](std::vector<std::string> topics) {
          given_.kafka.topics = std::move(topics);
          Result<void> read = ReadTopics();
          // The user answered for the first start.
          given_.offsets = OffsetChoice::kAsk;
          return read;
        },
        [this](const std::string& topic) { return DropTopic(topic); });
  }

  Result<void> DropTopic(const std::string& topic) {
    const auto ends = seen_ends_.extract(topic);
    const auto plan = [&](const Entry&, Entry& next) -> Result<bool> {
      SKEP_TRY(ConfirmTable(context_, table_, next.table));
      PlanLossUpTo(topic, ends.mapped(), next);
      return !next.lost.empty();
    };
    std::optional<Entry> entry;
    if (ends) {
      SKEP_ASSIGN(entry, Transaction(log_).Commit({.operation = operation::kIngest, .plan = plan}));
    }
    if (!entry) {
      context_.notify("warning: topic " + topic +
                      " was deleted, with any records that had not been read");
      return {};
    }
    Report({.entry = *entry});
    if (options_.accept_loss) return {};
    return Fail(ErrorCode::kRefused,
                fmt::format("topic {} was deleted before these records were read: {}", topic,
                            DescribeRanges(entry->lost)),
                "the gap is logged, and the next start goes on; with --accept-loss a stream does "
                "not stop for one");
  }

  Result<void> ReadTopics() {
    // A stream may be started in the middle of an outage.
    auto opened = given_.until_end || context_.dry_run
                      ? Open()
                      : outages_.WaitOut("server", [&] { return Open(); });
    if (opened.Is(ErrorCode::kNotFound) && table_.location.empty()) {
      if (context_.dry_run) return Propose();
      if (opened.error().hint.empty())
        opened.error().hint = "add --dry-run for a CREATE TABLE that fits the records";
    }
    SKEP_TRY(opened);
    total_.write.table = table_.label();
    ExplainLoggedTopics();
    KafkaOptions kafka = options_.kafka;
    kafka.topics = stream_.topics;
    if (kafka.group.empty()) kafka.group = "skep-" + state_.id;
    SKEP_ASSIGN(const auto source, OpenSource(kafka));
    if (context_.dry_run) return Rehearse(*source);
    SKEP_ASSIGN(const auto group, OpenGroup(kafka));
    Result<void> streamed = Stream(*source, group.get());
    total_.files_merged = files_merged_;
    total_.partitions_completed = partitions_completed_;
    if (streamed.Is(ErrorCode::kBadInput) && !streamed.error().at.empty() &&
        options_.write.bad_records == BadRecords::kStop &&
        !streamed.error().hint.contains("--bad-records")) {
      std::string& hint = streamed.error().hint;
      if (!hint.empty()) hint += hint.ends_with('?') ? " If not, " : "; or ";
      hint += "pass --bad-records reject to set such records aside";
    }
    return streamed;
  }

  Result<void> Open() {
    SKEP_ASSIGN(table_, FindTable(context_, given_.write.table));
    SKEP_ASSIGN(options_, WithRememberedFlags(context_, table_, given_, pattern_.get()));
    plain_table_ = table_;
    if (table_.metastore) UseRegistry(table_, WaitOutOutages(outages_, table_.metastore));
    SKEP_ASSIGN(settings_, PrepareTable(context_, table_, options_.write.not_bucketed));
    if (std::ranges::contains(options_.forget, setting::kTimezone)) settings_.ingest_zone.clear();
    plain_table_.definition = table_.definition;
    SKEP_ASSIGN(stream_, ChooseStream(options_, table_, settings_));
    SKEP_ASSIGN(format_, ChooseFormat(context_, options_, table_));
    SKEP_TRY(FindQuery());
    SKEP_ASSIGN(route_, FindRoute());
    if (!context_.dry_run) {
      SKEP_ASSIGN(log_, OpenForWriting(context_, table_));
      SKEP_ASSIGN(const Tip tip, log_.ReadTip());
      state_ = tip.entry.table;
    } else if (table_.identity.OwnsLog()) {
      state_ = table_.identity.tip->entry.table;
    } else {
      SKEP_ASSIGN(state_, InheritState(context_, table_.location, table_.identity));
    }
    // A topic that is new to a pattern was made after its start, and all its records are wanted.
    const auto had_pattern = [&](const TopicPosition& logged) {
      const auto before = logged.feed.flags.find(kPatternFlag);
      return before != logged.feed.flags.end() && before->second == options_.kafka.topic_pattern;
    };
    if (pattern_ && options_.offsets != OffsetChoice::kReset &&
        std::ranges::any_of(state_.topics, had_pattern))
      stream_.start = {};
    return {};
  }

  Result<void> FindQuery() {
    SKEP_ASSIGN(query_,
                ChooseQuery(context_, options_, table_.name, format_, new_input_fields_.wanted()));
    input_growth_ = new_input_fields_.wanted();
    return {};
  }

  Result<RecordRoute> FindRoute() {
    return ChooseRoute(context_, options_, table_, settings_, format_, query_,
                       query_ ? new_input_fields_ : new_fields_);
  }

  Result<bool> Grow() {
    SKEP_TRY(new_fields_.Grow(context_, table_, log_));
    if (new_input_fields_.wanted() == input_growth_) return false;
    SKEP_TRY(FindQuery());
    return true;
  }

  void ExplainLoggedTopics() const {
    const bool chooses_start = stream_.start.kind != StartPoint::Kind::kEarliest;
    for (const TopicPosition& logged : state_.topics) {
      const bool is_read = std::ranges::contains(stream_.topics, logged.topic);
      if (is_read && chooses_start && stream_.offsets != OffsetChoice::kReset) {
        context_.notify("topic " + logged.topic +
                        " goes on from the table's log; a start applies only to a new topic");
      } else if (IsAwaited(stream_, logged) && !(pattern_ && pattern_->Matches(logged.topic))) {
        context_.notify(fmt::format(
            "the table was also fed from topic {0}, so no partition is complete while that has "
            "unread records; if it is no longer read, pass --ignore-topic {0}",
            logged.topic));
      }
    }
  }

  Result<std::shared_ptr<RecordSource>> OpenSource(const KafkaOptions& kafka) const {
    if (options_.source) return options_.source;
    return OpenKafka(
        kafka, {.queue_bytes = DivideMemory(context_, options_).queue_bytes,
                .keys = format_.Uses(ColumnRule::Source::kKey) || route_.writer.most_reject_rate,
                .headers = format_.Uses(ColumnRule::Source::kHeaders),
                .schema_ids = !options_.records.schema_registry.empty()});
  }

  Result<std::unique_ptr<Group>> OpenGroup(const KafkaOptions& kafka) const {
    if (options_.source) return nullptr;
    return OpenKafkaGroup(
        context_, kafka,
        {.table_id = state_.id,
         .table_location = table_.location,
         .takes_over = options_.kafka.group.empty() || kafka.group == options_.start_from_group,
         .join_after = options_.until_end ? kShortRun : Duration(0)});
  }

  Result<std::vector<TopicBounds>> Survey(RecordSource& source,
                                          const std::vector<std::string>& topics) {
    std::vector<TopicBounds> surveyed;
    for (const std::string& topic : topics) {
      SKEP_ASSIGN(surveyed.emplace_back(), outages_.WaitOut("broker", [&] {
        return SurveyTopic(source, topic, stream_.start);
      }));
    }
    return surveyed;
  }

  Result<void> Propose() {
    options_ = given_;
    if (options_.kafka.group.empty()) options_.kafka.group = "skep";
    SKEP_ASSIGN(format_, ChooseFormat(context_, options_, table_));
    SKEP_ASSIGN(const auto source, OpenSource(options_.kafka));
    SKEP_ASSIGN(const auto topics, Survey(*source, options_.kafka.topics));
    SKEP_ASSIGN(const auto records,
                SampleRecords(*context_.runtime, *source, topics, {}, kStudiedRecords));
    SKEP_ASSIGN(total_.create_table, ProposeTable(context_, options_, format_, records));
    total_.write.table = options_.write.table;
    return {};
  }

  Result<void> Rehearse(RecordSource& source) {
    Entry entry{.table = state_};
    SKEP_ASSIGN(auto topics, Survey(source, stream_.topics));
    for (TopicBounds& bounds : topics) {
      SKEP_ASSIGN(bounds.diverged,
                  CompareWithLog(source, bounds, entry.table, /*all_partitions=*/true));
      SKEP_TRY(PlanStart(bounds, stream_.offsets, stream_.accept_loss, entry));
      SKEP_TRY(
          PlanFeed(stream_.feed, stream_.feed_change, *FindPosition(entry.table, bounds.info)));
      const Offsets from = FindPosition(entry.table, bounds.info)->offsets;
      SKEP_TRY(PlanAdvance(bounds.info, from, bounds.latest, entry));
    }
    SKEP_ASSIGN(const auto records,
                SampleRecords(*context_.runtime, source, topics, entry.consumed, kShownRecords));
    auto rows = PreviewRows(route_, records, kShownRecords);
    while (rows.Is(ErrorCode::kConflict) && new_input_fields_.wanted() != input_growth_) {
      SKEP_TRY(FindQuery());
      SKEP_ASSIGN(route_, FindRoute());
      rows = PreviewRows(route_, records, kShownRecords);
    }
    SKEP_ASSIGN(Preview preview, std::move(rows));
    total_.preview = std::move(preview.rows);
    for (const std::string& column : preview.absent_columns) {
      context_.notify("warning: none of these records has a field for " + Quote(column) +
                      "; check its name or path, or pass --allow-missing-columns if it is rare");
    }
    total_.consumed = std::move(entry.consumed);
    total_.lost = std::move(entry.lost);
    Advise();
    return {};
  }

  void Advise() {
    if (const std::string statements = new_fields_.TakeAdvice(table_); !statements.empty())
      context_.notify("warning: to keep the fields that the table lacks, run: skep sql " +
                      ShellWord(statements));
  }

  Result<void> Stream(RecordSource& source, Group* group) {
    UpkeepOptions upkeep_options = ChooseUpkeep(context_, options_, route_);
    upkeep_options.on_work = [this](std::int64_t merged, std::int64_t completed) {
      files_merged_ += merged;
      partitions_completed_ += completed;
      monitor_.metrics().AddUpkeep(merged, completed);
    };
    // Its work can be put off, so it does not wait for the metastore.
    Log plain_log = log_;
    plain_log.metastore = plain_table_.metastore;
    Upkeep upkeep(context_, plain_table_, plain_log, std::move(upkeep_options));

    swept_at_ = context_.runtime->Uptime();
    stream_.on_commit = [this](const CommittedBatch& batch) { Report(batch); };
    stream_.on_survey = [this](const TopicBounds& bounds) {
      seen_ends_.try_emplace(bounds.info.topic, bounds.latest);
    };
    stream_.on_status = [&](const StreamStatus& status) {
      monitor_.Observe(status);
      upkeep.Observe(status);
      if (status.latest) seen_ends_ = *status.latest;
      if (status.stalled || context_.runtime->Uptime() - swept_at_ <= kSweepInterval) return;
      if (status.leads) SweepQuietly(log_);
      swept_at_ = context_.runtime->Uptime();
    };
    if (pattern_ && !options_.until_end) {
      stream_.is_outdated = [this] {
        const auto topics = pattern_->List();
        return topics && *topics != stream_.topics;
      };
    }
    const auto confirm = [this](TableState& state) {
      if (options_.write.not_bucketed) state.settings[setting::kNotBucketed] = "true";
      return ConfirmTable(context_, table_, state);
    };
    const auto admit = [this, brokers = BrokersOf(options_.kafka)](Entry& next) -> Result<void> {
      for (const std::string& topic : stream_.topics) {
        TopicPosition& position = *FindPosition(next.table, {.topic = topic});
        SKEP_TRY(CheckFeed(stream_.feed, position));
        SKEP_TRY(RememberSourceTable(position.feed));
        position.brokers = brokers;
      }
      PlanForgettingGrowth(next);
      SKEP_TRY(CheckNoSummaryOver(*context_.store, table_, next));
      return CheckOneSpelling(*context_.store, table_, next, /*replaces=*/false);
    };
    const auto reroute = [this](const std::vector<Field>& columns) {
      table_.definition.columns = columns;
      return FindRoute();
    };
    const auto grow = [this] { return Grow(); };
    SKEP_TRY(RunStream(context_, outages_, source, group,
                       {.log = log_,
                        .route = route_,
                        .confirm = confirm,
                        .admit = admit,
                        .grow = grow,
                        .reroute = reroute},
                       stream_));
    return options_.until_end && !context_.StopRequested() ? upkeep.announced() : Result<void>();
  }

  // Otherwise a restart would take whichever table's change comes next for the only one.
  Result<void> RememberSourceTable(TopicFeed& feed) const {
    SourceTables* const sources = format_.shape().sources.get();
    if (sources == nullptr) return {};
    if (!sources->has_patterns()) SKEP_TRY(sources->Takes(feed.source_table));
    feed.source_table = sources->only_table();
    return {};
  }

  void Report(const CommittedBatch& batch) {
    if (SourceTables* const sources = format_.shape().sources.get())
      std::ranges::for_each(sources->TakeNotices(), context_.notify);
    IngestSummary commit{.write = Summarize(table_, batch.entry),
                         .commits = 1,
                         .tombstones = batch.entry.tombstones,
                         .skipped_records = batch.entry.skipped_records,
                         .consumed = batch.entry.consumed,
                         .lost = batch.entry.lost,
                         .late_rows = batch.entry.late_rows};
    commit.write.commit_time = batch.commit_time;
    commit.write.unknown_fields = batch.unknown_fields;
    Accumulate(commit, total_);
    monitor_.metrics().AddCommit(batch.entry, batch.commit_time);
    ReportUnknownFields(context_, batch.unknown_fields, total_.write.unknown_fields);
    monitor_.metrics().SetUnknownFields(total_.write.unknown_fields);
    Advise();
    warned_of_nulls_ = warned_of_nulls_ || ReportNullPartitions(context_, batch.entry);
    if (batch.entry.rejects() > 0 &&
        (total_.write.rejects == commit.write.rejects || commit.write.rows == 0)) {
      context_.notify(fmt::format("warning: set aside {}: {}; `skep cat --rejects` shows all",
                                  batch.last_reject.at, batch.last_reject.message));
    }
    if (options_.on_commit) options_.on_commit(commit);
  }

  const Context& context_;
  IngestOptions given_;    // With the topics that a pattern matches.
  IngestOptions options_;  // With the flags that the table remembers.
  IngestSummary& total_;
  Outages outages_;
  Monitor monitor_;
  NewFields new_fields_;
  NewFields new_input_fields_;  // For a query whose input follows the records' schemas.
  std::unique_ptr<TopicPattern> pattern_;

  Table table_;
  Table plain_table_;  // Its metastore does not wait out outages.
  TableSettings settings_;
  StreamOptions stream_;
  RecordFormat format_;
  std::shared_ptr<RecordQuery> query_;
  std::vector<Field> input_growth_;  // That `query_` has.
  RecordRoute route_;
  Log log_;
  TableState state_;  // At the start.

  std::atomic<std::int64_t> files_merged_ = 0;
  std::atomic<std::int64_t> partitions_completed_ = 0;
  Duration swept_at_{};
  bool warned_of_nulls_ = false;
  TopicOffsets seen_ends_;  // When the broker last told.
};

}  // namespace

Result<IngestSummary> Ingest(const Context& context, const IngestOptions& options) {
  IngestSummary total;
  auto summary = Ingestion(context, options, total).Run();
  return WithState(std::move(summary),
                   total.consumed.empty()
                       ? "this run added nothing to the table"
                       : fmt::format("this run committed {}; nothing later is visible",
                                     DescribeRanges(total.consumed)));
}

}  // namespace skep
