#include "skep/ops/ingest.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/json/decoder.h"
#include "skep/ingest/kafka_source.h"
#include "skep/ingest/outage.h"
#include "skep/ingest/stream.h"
#include "skep/ops/internal/summary.h"
#include "skep/ops/internal/write_setup.h"
#include "skep/schema/time.h"
#include "skep/table/lineage.h"

namespace skep {
namespace {

constexpr Duration kSweepInterval = std::chrono::minutes(10);

Result<StartPoint> ParseStart(const std::string& text, const std::string& timezone) {
  if (text == "earliest") return StartPoint{.kind = StartPoint::Kind::kEarliest};
  if (text == "latest") return StartPoint{.kind = StartPoint::Kind::kLatest};
  SKEP_ASSIGN(const TimeZone zone, TimeZone::Find(timezone));
  const auto micros = ParseTimeMicros(text, zone);
  if (!micros) {
    return Fail(
        ErrorCode::kUsage,
        fmt::format("--start: {} is not earliest, latest or a time such as 2026-01-05T10:00",
                    Quote(text)));
  }
  return StartPoint{.kind = StartPoint::Kind::kTime,
                    .time = Time(std::chrono::ceil<Duration>(std::chrono::microseconds(*micros)))};
}

// A quarter of the budget at most goes to Kafka, which needs twice its queue's nominal size.
std::int64_t QueueBytes(const Context& context) {
  return std::min(64 * kMiB, context.memory_bytes / 8);
}

Result<std::shared_ptr<RecordSource>> OpenSource(const Context& context,
                                                 const IngestOptions& options,
                                                 const std::string& table_id) {
  if (options.source) return options.source;
  KafkaOptions kafka = options.kafka;
  if (kafka.group.empty()) kafka.group = "skep-" + table_id;
  return OpenKafka(kafka, QueueBytes(context));
}

Result<IngestSummary> Rehearse(const Context& context, const IngestOptions& options,
                               const Table& table, const StreamOptions& stream) {
  Entry entry;
  if (table.identity.OwnsLog()) {
    entry.table = table.identity.tip->entry.table;
  } else {
    SKEP_ASSIGN(entry.table, InheritState(context, table.location, table.identity));
  }
  SKEP_ASSIGN(const auto source, OpenSource(context, options, entry.table.id));
  SKEP_ASSIGN(const TopicBounds bounds, SurveyTopic(context, *source, stream));
  SKEP_TRY(PlanStart(bounds, stream.offsets, stream.accept_loss, entry));
  const Offsets from = FindPosition(entry.table, bounds.info)->offsets;
  SKEP_TRY(PlanAdvance(bounds.info, from, bounds.latest, entry));
  return IngestSummary{
      .write = {.table = table.label()}, .consumed = entry.consumed, .lost = entry.lost};
}

void Accumulate(const IngestSummary& commit, IngestSummary& total) {
  total.commits += 1;
  total.tombstones += commit.tombstones;
  Accumulate(commit.write, total.write);
  total.write.partitions = std::max(total.write.partitions, commit.write.partitions);
  total.lost.append_range(commit.lost);
  for (const OffsetRange& range : commit.consumed) {
    const auto earlier =
        std::ranges::find(total.consumed, range.partition, &OffsetRange::partition);
    if (earlier == total.consumed.end()) {
      total.consumed.push_back(range);
    } else {
      earlier->to = range.to;
    }
  }
}

Result<IngestSummary> Run(const Context& context, const IngestOptions& options,
                          IngestSummary& total) {
  if (!options.write.input_format.empty() && options.write.input_format != "json") {
    return Fail(ErrorCode::kUsage,
                "ingest cannot read --input-format " + Quote(options.write.input_format),
                "use json");
  }
  SKEP_ASSIGN(Table table, FindTable(context, options.write.table));
  if (table.registry)
    UseRegistry(table, WaitOutOutages(context, table.registry, options.until_end));
  SKEP_ASSIGN(const TableSettings settings,
              PrepareTable(context, table, options.write.not_bucketed));
  SKEP_ASSIGN(const WriteSetup setup,
              SetUpWrite(context, table, options.write, settings, /*has_record_times=*/true));
  SKEP_ASSIGN(const auto decoder,
              JsonDecoder::Make(setup.writer.partitioner->input_fields(), setup.values));
  StreamOptions stream{.offsets = options.offsets,
                       .accept_loss = options.accept_loss,
                       .until_end = options.until_end || context.dry_run,
                       .commit_interval = options.commit_interval};
  SKEP_ASSIGN(stream.start, ParseStart(options.start, setup.values.timezone));
  if (context.dry_run) return Rehearse(context, options, table, stream);

  StreamTarget target{
      .writer = setup.writer,
      .decode = [&](MessageBlock block) { return decoder->ReadMessages(std::move(block)); },
      .confirm =
          [&](TableState& state) {
            if (options.write.not_bucketed) state.settings[setting::kNotBucketed] = "true";
            return ConfirmTable(context, table, state);
          }};
  // One batch is read while the one before it commits.
  target.writer.memory_bytes = (context.memory_bytes - (2 * QueueBytes(context))) / 2;
  SKEP_ASSIGN(target.log, OpenForWriting(context, table));
  SKEP_ASSIGN(const Tip tip, target.log.ReadTip());
  SKEP_ASSIGN(const auto source, OpenSource(context, options, tip.entry.table.id));

  total.write.table = table.label();
  bool warned_of_nulls = false;
  Duration swept_at = context.runtime->Uptime();
  const auto on_commit = [&](const CommittedBatch& batch) {
    IngestSummary commit{.write = Summarize(table, batch.entry),
                         .commits = 1,
                         .tombstones = batch.entry.tombstones,
                         .consumed = batch.entry.consumed,
                         .lost = batch.entry.lost};
    commit.write.commit_time = batch.commit_time;
    commit.write.unknown_fields = batch.unknown_fields;
    Accumulate(commit, total);
    ReportUnknownFields(context, batch.unknown_fields, total.write.unknown_fields);
    warned_of_nulls = warned_of_nulls || ReportNullPartitions(context, batch.entry);
    if (options.on_commit) options.on_commit(commit);
    if (context.runtime->Uptime() - swept_at > kSweepInterval) {
      SweepQuietly(target.log);
      swept_at = context.runtime->Uptime();
    }
  };
  SKEP_TRY(RunStream(context, *source, target, stream, on_commit));
  return total;
}

}  // namespace

Result<IngestSummary> Ingest(const Context& context, const IngestOptions& options) {
  IngestSummary total;
  auto summary = Run(context, options, total);
  return WithState(std::move(summary),
                   total.consumed.empty()
                       ? "this run added nothing to the table"
                       : fmt::format("this run committed {}; nothing later is visible",
                                     DescribeRanges(total.consumed)));
}

}  // namespace skep
