#include "skep/ops/undo.h"

#include <fmt/format.h>

#include "flags.h"
#include "reports.h"
#include "skep/base/text.h"

namespace skep::cli {
namespace {

class UndoCommand final : public Command {
  Help help() const override {
    return {"undo",
            "Revert one commit",
            {"skep undo web.clicks 2 --dry-run", "skep undo web.clicks 2"}};
  }

  void Declare(Arguments& arguments) override {
    DeclareTable(arguments, options_.table);
    arguments.Number("COMMIT", options_.commit, "Its number, as `skep history` shows it");
    arguments.Switch("--force", options_.force,
                     "Also undo an ingest, whose records will not be read again, or into "
                     "partitions that were refilled");
    DeclareRetain(arguments, options_.retain);
  }

  Result<void> Run(const Invocation& invocation) override {
    SKEP_ASSIGN(const WriteSummary summary, Undo(invocation.context, options_));
    PrintWrite(
        invocation, summary,
        fmt::format("{} commit {} of {}: {} back{}",
                    invocation.context.dry_run ? "would undo" : "undid", options_.commit,
                    summary.table, Count(summary.files_added, "file"), DescribeRemoved(summary)));
    return {};
  }

  UndoOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeUndo() { return std::make_unique<UndoCommand>(); }

}  // namespace skep::cli
