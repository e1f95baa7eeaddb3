#include "skep/ops/ingest.h"

#include <fmt/format.h>

#include "skep/base/text.h"
#include "text_file.h"
#include "writing.h"

namespace skep::cli {
namespace {

Record ToRecord(std::string_view type, const Invocation& invocation, const IngestSummary& summary) {
  return cli::ToRecord(type, invocation, summary.write)
      .Number("commits", summary.commits)
      .Number("tombstones", summary.tombstones)
      .List("consumed", ToRecords(summary.consumed))
      .List("lost", ToRecords(summary.lost));
}

std::string Describe(const IngestSummary& commit) {
  if (!commit.lost.empty()) return "lost " + DescribeRanges(commit.lost);
  if (commit.consumed.empty()) return "recorded where to start";
  std::string text = DescribeRows(commit.write);
  if (commit.tombstones > 0) text += ", " + Count(commit.tombstones, "tombstone");
  return fmt::format("{} in {} ms; {}", text, commit.write.commit_time.count(),
                     DescribeRanges(commit.consumed));
}

class IngestCommand final : public Command {
  Help help() const override {
    return {"ingest", "Stream a Kafka topic into a table, exactly once",
            "skep ingest web.clicks --brokers kafka:9092 --topic clicks "
            "--derive 'dt={ts:yyyy-MM-dd}'"};
  }

  void Declare(Arguments& arguments) override {
    arguments.Table(options_.write.table);
    arguments.Text("--brokers", "HOST:PORT,...", options_.kafka.brokers, "Kafka's address");
    arguments.Text("--topic", "NAME", options_.kafka.topic, "The topic to read");
    arguments.Text("--group", "NAME", options_.kafka.group, "Default: skep-<table id>");
    arguments.Time("--commit-interval", options_.commit_interval, "Default: 60s");
    arguments.Text("--start", "earliest|latest|TIME", options_.start,
                   "Where to start a topic that is new to the table (default: earliest)");
    arguments.Switch("--until-end", options_.until_end, "Stop at the offsets seen at the start");
    arguments.Parsed("--offsets", "keep|reset",
                     "The answer if skep asks whether the logged offsets still hold",
                     [this](const std::string& text) { return ChooseOffsets(text); });
    arguments.Switch("--accept-loss", options_.accept_loss,
                     "Go on past records that Kafka deleted unread, and log the gap");
    arguments.List("-X", "KEY=VALUE", settings_, "A librdkafka setting");
    arguments.Text("-F", "FILE", settings_file_, "A file of librdkafka settings, one a line");
    DeclareWriteFlags(arguments, options_.write);
  }

  Result<void> ChooseOffsets(const std::string& text) {
    if (text != "keep" && text != "reset") {
      return Fail(ErrorCode::kUsage, Quote(text) + " is neither keep nor reset");
    }
    options_.offsets = text == "keep" ? OffsetChoice::kKeep : OffsetChoice::kReset;
    return {};
  }

  Result<void> Run(const Invocation& invocation) override {
    if (options_.kafka.topic.empty()) return Fail(ErrorCode::kUsage, "--topic is required");
    if (!settings_file_.empty()) {
      SKEP_ASSIGN(const std::string text, ReadTextFile(settings_file_));
      for (std::string_view line : Split(text, '\n')) {
        line = Trim(line);
        if (!line.empty() && !line.starts_with('#')) options_.kafka.settings.emplace_back(line);
      }
    }
    options_.kafka.settings.append_range(settings_);
    options_.on_commit = [&](const IngestSummary& commit) {
      Print(invocation, ToRecord("commit", invocation, commit),
            fmt::format("commit {}: {}", *commit.write.commit, Describe(commit)));
    };
    SKEP_ASSIGN(const IngestSummary total, Ingest(invocation.context, options_));
    Print(
        invocation, ToRecord("summary", invocation, total),
        invocation.context.dry_run
            ? "would read " + (total.consumed.empty() ? "nothing" : DescribeRanges(total.consumed))
            : fmt::format("ingested {} into {}", DescribeRows(total.write), total.write.table));
    return {};
  }

  IngestOptions options_;
  std::vector<std::string> settings_;
  std::string settings_file_;
};

}  // namespace

std::unique_ptr<Command> MakeIngest() { return std::make_unique<IngestCommand>(); }

}  // namespace skep::cli
