#include "skep/ops/inspect.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "flags.h"
#include "inspect_page.h"
#include "reports.h"
#include "selection.h"
#include "skep/base/text.h"
#include "text_file.h"

namespace skep::cli {
namespace {

constexpr std::size_t kShown = 10;
constexpr std::string_view kLayout = "{:>9}  {:>10}  {:>9}  {:>9}  {}\n";

Record WithCounts(Record record, const FileCounts& counts) {
  return record.Number("files", counts.files)
      .Number("bytes", counts.bytes)
      .Number("small_files", counts.small_files)
      .Number("files_after", counts.files_after)
      .Number("row_groups", counts.blocks)
      .Number("tiny_row_groups", counts.tiny_blocks);
}

void PrintRecords(const Invocation& invocation, const TableReport& report) {
  for (const PartitionReport& partition : report.partitions) {
    Print(invocation,
          WithCounts(Record("partition").Text("table", report.table).Text("path", partition.path),
                     partition.counts),
          {});
  }
  for (const LeftFile& file : report.left) Print(invocation, ToRecord(file), {});
  for (const ApartGroup& group : report.apart) {
    Print(invocation,
          Record("apart")
              .Text("table", report.table)
              .Text("path", group.path)
              .Number("files", group.files)
              .Text("reason", group.reason),
          {});
  }
  for (const Leftover& leftover : report.leftovers)
    Print(invocation, ToRecord(report.table, leftover), {});
  std::vector<Record> histogram;
  histogram.reserve(report.histogram.size());
  for (const SizeClass& size : report.histogram)
    histogram.push_back(
        Record().Number("least_bytes", size.least_bytes).Number("files", size.files));
  Record table = WithCounts(Record("table")
                                .Text("table", report.table)
                                .Text("location", report.location)
                                .Text("format", ToString(report.format)),
                            report.counts)
                     .Number("partitions", std::ssize(report.partitions))
                     .List("histogram", histogram)
                     .Number("retired_files", report.retired_files)
                     .Number("retired_bytes", report.retired_bytes)
                     .Number("garbage_files", report.garbage_files)
                     .Number("garbage_bytes", report.garbage_bytes)
                     .Number("leftovers", std::ssize(report.leftovers))
                     .Flag("unfinished", report.unfinished)
                     .Flag("exempt", report.is_exempt)
                     .Text("obstacle", report.obstacle)
                     .Texts("commands", report.commands);
  if (report.quota) table.Object("quota", ToRecord(*report.quota));
  Print(invocation, table, {});
}

std::string Row(const FileCounts& counts, std::string_view name) {
  return fmt::format(kLayout, fmt::group_digits(counts.files), FormatSize(counts.bytes),
                     fmt::group_digits(counts.small_files), fmt::group_digits(counts.files_after),
                     name);
}

std::string Heading(std::string_view noun) {
  return "\n" + fmt::format(kLayout, "files", "size", "small", "compacted", noun);
}

std::string Histogram(const std::vector<SizeClass>& sizes) {
  constexpr std::int64_t kWidth = 40;
  const std::int64_t most = std::ranges::max(sizes, {}, &SizeClass::files).files;
  std::string text = "\n";
  for (std::size_t i = 0; i < sizes.size() && most > 0; ++i) {
    const std::string range =
        i + 1 < sizes.size() ? "under " + FormatSize(sizes[i + 1].least_bytes) : "larger";
    const std::string bar(static_cast<std::size_t>(((sizes[i].files * kWidth) + most - 1) / most),
                          '#');
    text += fmt::format("{:>17}  {:>9}{}{}\n", range, fmt::group_digits(sizes[i].files),
                        bar.empty() ? "" : "  ", bar);
  }
  return text;
}

std::string Remarks(const TableReport& report, const std::string& prefix) {
  std::string text;
  const auto say = [&](const std::string& line) { text += prefix + line + "\n"; };
  if (report.counts.tiny_blocks > 1) {
    say(fmt::format(
        "{} of {} are tiny", fmt::group_digits(report.counts.tiny_blocks),
        Count(report.counts.blocks, report.format == FileFormat::kOrc ? "stripe" : "row group")));
  }
  if (const auto& quota = report.quota) {
    if (quota->names_limit)
      say(fmt::format("name quota of {}: {} of {} used", quota->path,
                      fmt::group_digits(quota->names_used),
                      fmt::group_digits(*quota->names_limit)));
    if (quota->bytes_limit)
      say(fmt::format("space quota of {}: {} of {} used, with replicas", quota->path,
                      FormatSize(quota->bytes_used), FormatSize(*quota->bytes_limit)));
  }
  if (report.retired_files > 0)
    say(fmt::format("kept for undo: {} ({})", Count(report.retired_files, "file"),
                    FormatSize(report.retired_bytes)));
  if (report.garbage_files > 0)
    say(fmt::format("no longer needed: {} ({})", Count(report.garbage_files, "file"),
                    FormatSize(report.garbage_bytes)));
  for (const Leftover& leftover : report.leftovers | std::views::take(kShown))
    say("leftover: " + Describe(leftover));
  for (const LeftFile& file : report.left | std::views::take(kShown))
    say("cannot be merged: " + file.reason);
  for (const ApartGroup& group : report.apart | std::views::take(kShown))
    say(fmt::format("a group of {}: {}", Count(group.files, "file"), group.reason));
  if (std::max({report.left.size(), report.apart.size(), report.leftovers.size()}) > kShown)
    say("--json lists all of those");
  if (!report.obstacle.empty()) say("compact would refuse: " + report.obstacle);
  if (report.is_exempt) say("it has compact=off, and is merged only when it is named");
  return text;
}

std::string Headline(const std::string& name, const FileCounts& counts) {
  return fmt::format("{}: {} ({}), {} of them small; about {} after compaction\n", name,
                     Count(counts.files, "file"), FormatSize(counts.bytes),
                     fmt::group_digits(counts.small_files), fmt::group_digits(counts.files_after));
}

std::string DescribeTable(const TableReport& report) {
  std::string text = Headline(report.table, report.counts) + Histogram(report.histogram);
  if (!report.partitions.empty() && !report.partitions.front().path.empty()) {
    text += Heading("partition");
    for (const PartitionReport& partition : report.partitions | std::views::take(kShown))
      text += Row(partition.counts, partition.path);
    if (report.partitions.size() > kShown)
      text += fmt::format("and {} more; --json lists all\n",
                          fmt::group_digits(report.partitions.size() - kShown));
  }
  const std::string remarks = Remarks(report, "");
  return remarks.empty() ? text : text + "\n" + remarks;
}

std::string DescribeDatabase(const std::string& name, const FileCounts& total,
                             const std::vector<TableReport>& reports) {
  std::string text = Headline(name, total) + Heading("table");
  std::string remarks;
  for (const TableReport& report : reports) {
    text += Row(report.counts, report.table);
    remarks += Remarks(report, report.table + ": ");
  }
  return remarks.empty() ? text : text + "\n" + remarks;
}

class InspectCommand final : public Command {
  Help help() const override {
    return {"inspect",
            "Show files, their sizes, leftovers, and what to run next",
            {"skep inspect web", "skep inspect web.clicks --where 'dt>=2026-01-01'",
             "skep inspect --all --html warehouse.html"}};
  }

  void Declare(Arguments& arguments) override {
    selection_.Declare(arguments);
    DeclareScopeFlags(arguments, options_.where, options_.min_age, options_.target_bytes);
    arguments.Text("--html", "FILE", page_, "Also write the report as one web page");
  }

  Result<void> Run(const Invocation& invocation) override {
    options_.scope = selection_.Scope(invocation);
    SKEP_ASSIGN(const auto reports, Inspect(invocation.context, options_));
    if (!page_.empty()) {
      SKEP_TRY(
          WriteTextFile(page_, RenderPage(selection_, reports, invocation.context.runtime->Now())));
    }
    FileCounts total;
    std::vector<std::string> commands;
    std::string text;
    for (const TableReport& report : reports) {
      if (report.unfinished) text += report.table + " has an unfinished commit\n\n";
      if (invocation.json) PrintRecords(invocation, report);
      total.Add(report.counts);
      commands.append_range(report.commands);
    }
    text += reports.size() == 1 ? DescribeTable(reports[0])
                                : DescribeDatabase(selection_.name(), total, reports);
    Print(invocation,
          WithCounts(selection_.WithCounts(Record("summary").Number("tables", std::ssize(reports))),
                     total)
              .Texts("commands", commands),
          text + (commands.empty() ? "\nnothing to run" : "\nrun:\n  " + Join(commands, "\n  ")));
    return {};
  }

  int status() const override { return selection_.status(); }

  TableSelection selection_;
  InspectOptions options_;
  std::string page_;
};

}  // namespace

std::unique_ptr<Command> MakeInspect() { return std::make_unique<InspectCommand>(); }

}  // namespace skep::cli
