#include "skep/ops/keep.h"

#include <set>

#include "flags.h"
#include "merge_reports.h"
#include "selection.h"

namespace skep::cli {
namespace {

class KeepCommand final : public Command {
  Help help() const override {
    return {"keep",
            "Recover, compact and vacuum tables without end",
            {"skep keep web --dry-run", "skep keep --all --rate 50MiB --metrics 127.0.0.1:9465"}};
  }

  void Declare(Arguments& arguments) override {
    selection_.Declare(arguments);
    DeclareMergeFlags(arguments, options_.compact);
    arguments.Time("--interval", options_.interval, "The pause between passes (default: 5m)");
    arguments.Text("--metrics", "HOST:PORT", options_.metrics, "Serve /metrics and /health");
  }

  Result<void> Run(const Invocation& invocation) override {
    CompactTablesOptions& compact = options_.compact;
    compact.scope = selection_.Scope(invocation);
    compact.each.on_left = [&](const LeftFile& file) { PrintLeft(invocation, file); };
    compact.on_merged = [&](const CompactSummary& table) { PrintMerged(invocation, table); };
    options_.on_pass = [&](const CompactTablesSummary& pass) {
      const auto known = std::exchange(short_quotas_, {});
      for (const Shortage& shortage : pass.shortages) {
        short_quotas_.insert(shortage.quota.path);
        if (!known.contains(shortage.quota.path)) PrintShortage(invocation, shortage);
      }
      Print(invocation, ToRecord("pass", invocation, pass), {});
    };
    SKEP_ASSIGN(const KeepSummary total, Keep(invocation.context, options_));
    const WriteSummary merged{.files_added = total.files_added,
                              .bytes_added = total.bytes_added,
                              .files_removed = total.files_removed};
    Print(invocation,
          Record("summary")
              .Number("passes", total.passes)
              .Number("files_added", total.files_added)
              .Number("bytes_added", total.bytes_added)
              .Number("files_removed", total.files_removed)
              .Flag("dry_run", invocation.context.dry_run),
          selection_.name() + ": " + DescribeMerge(invocation, merged));
    status_ = invocation.context.dry_run ? selection_.status() : 0;
    return {};
  }

  int status() const override { return status_; }
  bool runs_until_stopped() const override { return true; }

  TableSelection selection_;
  KeepOptions options_;
  int status_ = 0;
  std::set<std::string> short_quotas_;  // Those of the last pass.
};

}  // namespace

std::unique_ptr<Command> MakeKeep() { return std::make_unique<KeepCommand>(); }

}  // namespace skep::cli
