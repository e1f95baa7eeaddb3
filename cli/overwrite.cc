#include "skep/ops/overwrite.h"

#include <fmt/format.h>

#include "flags.h"
#include "reports.h"

namespace skep::cli {
namespace {

class OverwriteCommand final : public Command {
  Help help() const override {
    return {"overwrite",
            "Replace partitions, or the table; a failure leaves the old rows",
            {"skep overwrite web.clicks clicks.jsonl --derive 'dt={ts:yyyy-MM-dd}' --timezone UTC "
             "--dry-run",
             "skep overwrite web.clicks --partition dt=2026-01-05 --run 'zcat clicks.jsonl.gz'"}};
  }

  void Declare(Arguments& arguments) override {
    DeclareLoadArguments(arguments, options_.append);
    arguments.Switch("--drop-missing", options_.drop_missing,
                     "Also drop the partitions that the input lacks, under the fixed keys");
    arguments.Switch("--allow-empty", options_.allow_empty, "Accept input without rows");
    DeclareRetain(arguments, options_.retain);
  }

  Result<void> Run(const Invocation& invocation) override {
    SKEP_ASSIGN(const WriteSummary summary, Overwrite(invocation.context, options_));
    PrintWrite(
        invocation, summary,
        fmt::format("{} {} with {}{}", invocation.context.dry_run ? "would overwrite" : "overwrote",
                    summary.table, DescribeRows(summary), DescribeRemoved(summary)));
    return {};
  }

  OverwriteOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeOverwrite() { return std::make_unique<OverwriteCommand>(); }

}  // namespace skep::cli
