#include "skep/ops/compact.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "flags.h"
#include "merge_reports.h"
#include "reports.h"
#include "selection.h"
#include "skep/base/text.h"
#include "skep/table/targets.h"

namespace skep::cli {
namespace {

constexpr std::int64_t kRanksShown = 20;

std::string PlaceOf(const auto& item) {
  return item.partition.empty() ? item.table : item.table + " " + item.partition;
}

void PrintRanking(const Invocation& invocation, const std::vector<RankedPartition>& ranking) {
  constexpr std::string_view kLayout = "{:>5}  {:>9}  {:>9}  {:>10}  {}";
  if (!ranking.empty() && !invocation.json)
    Print(invocation, Record(),
          fmt::format(kLayout, "rank", "files", "become", "size", "partition"));
  for (const auto& [index, each] : std::views::enumerate(ranking)) {
    Print(invocation,
          Record("partition")
              .Number("rank", index + 1)
              .Text("table", each.table)
              .Text("partition", each.partition)
              .Number("files", each.files)
              .Number("files_after", each.files_after)
              .Number("bytes", each.bytes),
          index >= kRanksShown ? ""
                               : fmt::format(kLayout, index + 1, fmt::group_digits(each.files),
                                             fmt::group_digits(each.files_after),
                                             FormatSize(each.bytes), PlaceOf(each)));
  }
  if (std::ssize(ranking) > kRanksShown && !invocation.json) {
    Print(invocation, Record(),
          fmt::format("and {} more; --json lists all",
                      fmt::group_digits(std::ssize(ranking) - kRanksShown)));
  }
}

void PrintBusy(const Invocation& invocation, const std::vector<BusyPartition>& busy) {
  for (const auto& [index, each] : std::views::enumerate(busy)) {
    if (index < kRanksShown)
      PrintNotice(fmt::format("passed over {}: {}", PlaceOf(each), each.reason));
    Print(invocation,
          Record("busy")
              .Text("table", each.table)
              .Text("partition", each.partition)
              .Text("reason", each.reason),
          {});
  }
}

std::string DescribeRun(const Invocation& invocation, const CompactTablesSummary& run) {
  std::string text = "nothing to merge in " + Count(run.tables, "table");
  if (!run.ranking.empty()) {
    const auto merged = std::ranges::count_if(run.compacted, &CompactSummary::commits);
    text = fmt::format("{} in {} of {}", DescribeMerge(invocation, TotalOf(run)),
                       fmt::group_digits(merged), Count(run.tables, "table"));
  } else if (run.partitions_waiting > 0 || !run.busy.empty()) {
    text = "merged nothing in " + Count(run.tables, "table");
  }
  if (!run.busy.empty()) text += "; others are writing " + Count(std::ssize(run.busy), "partition");
  if (run.partitions_waiting > 0) {
    text += fmt::format("; {} ({}) left for the next run",
                        Count(run.partitions_waiting, "partition"), FormatSize(run.bytes_waiting));
  }
  return text;
}

class CompactCommand final : public Command {
  Help help() const override {
    return {"compact",
            "Merge small files",
            {"skep compact web.clicks --dry-run",
             "skep compact web.clicks --where 'dt<2026-01-05' --min-age 10m",
             "skep compact web.clicks --codec zstd --verify",
             "skep compact --all --budget 500GiB --for 2h"}};
  }

  void Declare(Arguments& arguments) override {
    CompactOptions& each = options_.each;
    selection_.Declare(arguments);
    DeclareMergeFlags(arguments, options_);
    arguments.Size("--budget", options_.budget_bytes, "Merge at most so much, the best work first");
    arguments.Time("--for", options_.time_limit, "Start no more merges after so long");
    arguments.Number("--files", each.files, "So many files a partition, instead of a size");
    arguments.Choice("--method", each.method,
                     {{"auto", MergeMethod::kAuto},
                      {"copy", MergeMethod::kCopy},
                      {"rewrite", MergeMethod::kRewrite}},
                     "How to merge (default: auto)");
    arguments.Text("--codec", "NAME", each.codec, "Recompress every file that has another codec");
    arguments.Text("--sort-by", "COLUMNS", each.sort_by,
                   "Order the rows of what is merged, as in 'day, amount desc'");
    arguments.Switch("--header", each.header,
                     "Text files begin with a header, of which one is kept");
    arguments.Switch("--no-header", each.no_header,
                     "First lines of text files that look like a header are rows");
    DeclareNotBucketed(arguments, each.not_bucketed);
  }

  Result<void> Run(const Invocation& invocation) override {
    options_.scope = selection_.Scope(invocation);
    options_.each.on_left = [&](const LeftFile& file) { PrintLeft(invocation, file); };
    SKEP_ASSIGN(const bool is_one,
                NamesOneTable(invocation.context, {}, options_.scope, BareName::kTable));
    const bool is_bounded =
        options_.budget_bytes > 0 || options_.time_limit || options_.bytes_per_second > 0;
    return is_one && !is_bounded ? CompactOne(invocation) : CompactMany(invocation);
  }

  Result<void> CompactOne(const Invocation& invocation) {
    CompactOptions& options = options_.each;
    options.table = options_.scope.targets.front();
    options.on_output = [&](const WriteSummary& output) {
      const std::string& path = output.changes.front().path;
      Print(invocation, ToRecord("output", invocation, output).Text("partition", path),
            DescribeMerge(invocation, output) + (path.empty() ? "" : " in " + path) +
                DescribeCommit(output));
    };
    SKEP_ASSIGN(const CompactSummary summary, Compact(invocation.context, options));
    std::string text =
        summary.write.table + ": " +
        (summary.commits > 0 ? DescribeMerge(invocation, summary.write) : "nothing to merge");
    if (!summary.left.empty())
      text += fmt::format("; left {} alone", Count(std::ssize(summary.left), "file"));
    has_left_work_ = !std::ranges::all_of(summary.left, &LeftFile::empty);
    Print(
        invocation,
        ToRecord("summary", invocation, summary.write)
            .Number("commits", invocation.context.dry_run ? 0 : summary.commits)
            .Number("files_left", std::ssize(summary.left))
            .Number("files_unreadable", std::ranges::count_if(summary.left, &LeftFile::unreadable)),
        text);
    return {};
  }

  Result<void> CompactMany(const Invocation& invocation) {
    if (!invocation.context.dry_run)
      options_.on_merged = [&](const CompactSummary& table) { PrintMerged(invocation, table); };
    SKEP_ASSIGN(const CompactTablesSummary run, CompactTables(invocation.context, options_));
    if (invocation.context.dry_run) PrintRanking(invocation, run.ranking);
    PrintBusy(invocation, run.busy);
    for (const Shortage& shortage : run.shortages) PrintShortage(invocation, shortage);
    std::int64_t left = 0;
    has_left_work_ = !run.shortages.empty();
    for (const LeftFile& file :
         run.compacted | std::views::transform(&CompactSummary::left) | std::views::join) {
      left += 1;
      // A sound file that cannot be merged would turn every night into a fault.
      has_left_work_ = has_left_work_ || (file.unreadable && !file.empty);
    }
    Print(invocation, selection_.WithCounts(ToRecord("summary", invocation, run)),
          selection_.name() + ": " + DescribeRun(invocation, run) +
              (left > 0 ? fmt::format("; left {} alone", Count(left, "file")) : "") +
              selection_.Describe());
    return {};
  }

  int status() const override {
    return selection_.status() == 0 && has_left_work_ ? kWorkLeftStatus : selection_.status();
  }

  TableSelection selection_;
  CompactTablesOptions options_;
  bool has_left_work_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeCompact() { return std::make_unique<CompactCommand>(); }

}  // namespace skep::cli
