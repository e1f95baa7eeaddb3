#include "skep/ops/ingest.h"

#include <fmt/format.h>

#include "flags.h"
#include "reports.h"
#include "skep/base/text.h"
#include "text_file.h"

namespace skep::cli {
namespace {

Record IngestRecord(std::string_view type, const Invocation& invocation,
                    const IngestSummary& summary) {
  return ToRecord(type, invocation, summary.write)
      .Number("commits", summary.commits)
      .Number("tombstones", summary.tombstones)
      .Number("skipped_records", summary.skipped_records)
      .Number("late_rows", summary.late_rows)
      .List("consumed", ToRecords(summary.consumed))
      .List("lost", ToRecords(summary.lost));
}

std::string DescribeRecords(const IngestSummary& summary) {
  std::string text = DescribeRows(summary.write);
  if (summary.write.rejects > 0) text += ", " + Count(summary.write.rejects, "reject");
  if (summary.tombstones > 0) text += ", " + Count(summary.tombstones, "tombstone");
  if (summary.skipped_records > 0) text += ", " + Count(summary.skipped_records, "skipped record");
  if (summary.write.filtered_records > 0)
    text += ", " + Count(summary.write.filtered_records, "filtered record");
  if (summary.late_rows > 0) text += ", " + Count(summary.late_rows, "late row");
  return text;
}

std::string DescribeIngest(const IngestSummary& commit) {
  if (!commit.lost.empty()) return DescribeLoss(commit.lost);
  if (commit.consumed.empty()) return "recorded where and how to read";
  return fmt::format("{} in {} ms; {}", DescribeRecords(commit), commit.write.commit_time.count(),
                     DescribeRanges(commit.consumed));
}

void PrintPreview(const Invocation& invocation, const PreviewedRow& row) {
  Record record = Record(row.fault            ? "bad_record"
                         : row.values.empty() ? "no_row"
                                              : "row")
                      .Text("at", row.at);
  std::string text = "no row";
  if (row.fault) {
    record.Text("message", row.fault->message).Text("hint", row.fault->hint);
    text = "bad: " + row.fault->message +
           (row.fault->hint.empty() ? "" : " (" + row.fault->hint + ")");
  } else if (!row.values.empty()) {
    record.Text("partition", row.partition).Spelled("values", row.values);
    text = row.partition + (row.partition.empty() ? "" : " ") + row.values;
  }
  Print(invocation, record, row.at + ": " + text);
}

Result<std::string> ReadSchemaFile(const std::string& path) {
  if (path.empty()) return {};
  SKEP_ASSIGN(std::string text, ReadTextFile(path));
  if (text.empty()) return Fail(ErrorCode::kUsage, path + " is empty");
  return text;
}

class IngestCommand final : public Command {
  Help help() const override {
    return {"ingest",
            "Stream Kafka topics into a table, exactly once",
            {"skep ingest web.clicks --brokers kafka:9092 --topic clicks \\\n"
             "    --derive 'dt={ts:yyyy-MM-dd}' --timezone UTC",
             "skep ingest web.clicks --brokers kafka:9092 --topic clicks \\\n"
             "    --derive 'dt={ts:yyyy-MM-dd}' --timezone UTC --bad-records reject --until-end"}};
  }

  void Declare(Arguments& arguments) override {
    DeclareTable(arguments, options_.write.table);
    arguments.Text("--brokers", "HOST:PORT,...", options_.kafka.brokers, "Kafka's address");
    arguments.List("--topic", "NAME,...", topics_, "The topics to read");
    arguments.NonEmpty("--topic-pattern", "REGEX", options_.kafka.topic_pattern,
                       "Read all topics whose whole names match, also those made later");
    arguments.Configurable();
    arguments.Text("--group", "NAME", options_.kafka.group,
                   "The consumer group of the table's workers (default: skep-<table id>)");
    arguments.Time("--commit-interval", options_.commit_interval,
                   "Time between commits (default: 60s)");
    arguments.Size("--commit-size", options_.commit_bytes,
                   "Commit early after this many bytes of records (default: 2GiB)");
    arguments.Time(
        "--complete-after", options_.complete_after,
        "Merge a partition and write its _SUCCESS this long after its period, in event time");
    arguments.NonEmpty(
        "--on-complete", "COMMAND", options_.on_complete,
        "Run this at least once for each such partition, which is in $SKEP_PARTITION");
    arguments.Choice("--new-fields", options_.add_new_fields, {{"warn", false}, {"add", true}},
                     "add gives the table the fields that a record's schema gains (default: warn)");
    arguments.Choice("--compact", options_.compact, {{"on", true}, {"off", false}},
                     "Merge small files in the background (default: on)");
    DeclareRetain(arguments, options_.retain);
    arguments.Text("--metrics", "HOST:PORT", options_.metrics, "Serve /metrics and /health");
    arguments.Text("--start", "earliest|latest|TIME", options_.start,
                   "Where to start a topic that is new to the table (default: earliest)");
    arguments.Text("--start-from-group", "NAME", options_.start_from_group,
                   "Start such a topic at this consumer group's offsets");
    arguments.Switch("--until-end", options_.until_end, "Stop at the offsets seen at the start");
    arguments.Choice("--offsets", options_.offsets,
                     {{"keep", OffsetChoice::kKeep}, {"reset", OffsetChoice::kReset}},
                     "The answer if skep asks whether the logged offsets still hold");
    arguments.Switch("--accept-loss", options_.accept_loss,
                     "Go on past records that Kafka deleted unread, and log the gap");
    arguments.Switch("--allow-missing-columns", options_.allow_missing_columns,
                     "Go on if the first records all lack a field of --column or --input-columns");
    arguments.Switch("--accept-change", options_.accept_change,
                     "Go on with another --timezone, --derive or --partition than before");
    arguments.List("--forget", "FLAG,...", forgotten_,
                   "Do not take these flags, such as time-format, from the run before");
    arguments.List("--ignore-topic", "NAME,...", ignored_topics_,
                   "Complete partitions without waiting for these former topics of the table");
    settings_.Declare(arguments);
    arguments.Text("--input-format", "FORMAT", options_.write.input_format,
                   "json, csv, tsv, text, avro or protobuf (default: json)");
    arguments.List("--partition", "KEY=VALUE", options_.write.partition,
                   "A fixed value for a partition key");
    DeclareWriteFlags(arguments, options_.write);
    DeclareRecordFlags(arguments);
  }

  void DeclareRecordFlags(Arguments& arguments) {
    RecordOptions& records = options_.records;
    DeclareRoot(arguments, records.root);
    arguments.List("--column", "NAME=SOURCE", records.column,
                   "From a path such as payload.userId, or @key, @timestamp, @topic, @partition, "
                   "@offset, @headers, @value, @op or @change_time");
    DeclareEnvelopeFlags(arguments, records.envelope, records.source_table, records.decimal_format);
    arguments.List("--fields", "NAME,...", fields_,
                   "The fields of a delimited record (default: the table's)");
    arguments.Text("--delimiter", "CHARACTER", records.csv.delimiter, "Between those fields");
    DeclareFieldFlags(arguments, records.csv);
    arguments.Text("--schema-registry", "URL", records.schema_registry,
                   "For Avro and Protobuf in Confluent's framing");
    arguments.Text("--avro-schema", "FILE", schema_file_, "For Avro with no framing");
    arguments.Text("--protobuf-descriptor", "FILE", descriptor_file_,
                   "For Protobuf with no framing: protoc's descriptor set");
    arguments.Text("--protobuf-message", "NAME", records.protobuf_message,
                   "The records' type, if that has several");
  }

  Result<void> Run(const Invocation& invocation) override {
    if (topics_.empty() && options_.kafka.topic_pattern.empty())
      return Fail(ErrorCode::kUsage, "--topic is required");
    options_.kafka.topics = SplitAtCommas(topics_);
    options_.records.fields = SplitAtCommas(fields_);
    options_.forget = SplitAtCommas(forgotten_);
    options_.ignore_topic = SplitAtCommas(ignored_topics_);
    SKEP_ASSIGN(options_.records.avro_schema, ReadSchemaFile(schema_file_));
    SKEP_ASSIGN(options_.records.protobuf_descriptor, ReadSchemaFile(descriptor_file_));
    SKEP_ASSIGN(options_.kafka.settings, settings_.Read());
    options_.on_commit = [&](const IngestSummary& commit) {
      Print(invocation, IngestRecord("commit", invocation, commit),
            fmt::format("commit {}: {}", *commit.write.commit, DescribeIngest(commit)));
    };
    SKEP_ASSIGN(const IngestSummary total, Ingest(invocation.context, options_));
    if (!total.create_table.empty()) {
      PrintNotice("there is no table " + total.write.table + " yet; this one fits the records:");
      Print(invocation,
            IngestRecord("summary", invocation, total).Text("create_table", total.create_table),
            total.create_table);
      return {};
    }
    for (const PreviewedRow& row : total.preview) PrintPreview(invocation, row);
    Print(
        invocation,
        IngestRecord("summary", invocation, total)
            .Number("files_merged", total.files_merged)
            .Number("partitions_completed", total.partitions_completed),
        invocation.context.dry_run
            ? "would read " + (total.consumed.empty() ? "nothing" : DescribeRanges(total.consumed))
            : fmt::format("ingested {} into {}", DescribeRecords(total), total.write.table));
    return {};
  }

  bool runs_until_stopped() const override { return true; }

  IngestOptions options_;
  KafkaSettingFlags settings_;
  std::vector<std::string> topics_;
  std::vector<std::string> fields_;
  std::vector<std::string> forgotten_;
  std::vector<std::string> ignored_topics_;
  std::string schema_file_;
  std::string descriptor_file_;
};

}  // namespace

std::unique_ptr<Command> MakeIngest() { return std::make_unique<IngestCommand>(); }

}  // namespace skep::cli
