#include "skep/ops/recover.h"

#include <fmt/format.h>

#include "flags.h"
#include "reports.h"
#include "selection.h"
#include "skep/base/text.h"
#include "skep/table/targets.h"

namespace skep::cli {
namespace {

void PrintRecovery(const Invocation& invocation, std::string_view type,
                   const RecoverSummary& summary) {
  const bool abandoned = summary.outcome == Recovery::kAbandoned;
  std::string_view outcome = "clean";
  std::string text = summary.write.table + " has no unfinished commit";
  if (summary.outcome != Recovery::kNothingToDo) {
    outcome = abandoned ? "abandoned" : "finished";
    const std::string_view rehearsal = abandoned ? "would abandon" : "would finish";
    const std::string_view verb = invocation.context.dry_run ? rehearsal : outcome;
    text = summary.by_guards
               ? fmt::format("{} a commit of {} by its guards: the {} files stay; {} out", verb,
                             summary.write.table, abandoned ? "old" : "new",
                             Count(summary.write.files_removed, "file"))
               : fmt::format("{} commit {} of {}: {}", verb, *summary.write.commit,
                             summary.write.table, DescribeRows(summary.write));
  }
  Print(invocation, ToRecord(type, invocation, summary.write).Text("outcome", outcome), text);
}

class RecoverCommand final : public Command {
  Help help() const override {
    return {"recover",
            "Finish an interrupted commit",
            {"skep recover web.clicks", "skep recover --all",
             "skep recover web.clicks --abandon --dry-run"}};
  }

  void Declare(Arguments& arguments) override {
    selection_.Declare(arguments);
    arguments.Switch("--abandon", options_.abandon,
                     "Give the commit up: take its files out and restore the offsets");
    arguments.Parsed("--retain", "0", "Delete the files that it replaces instead of keeping them",
                     [this](const std::string& text) -> Result<void> {
                       SKEP_ASSIGN(const Duration retain, ParseDuration(text));
                       options_.discard = retain == Duration(0);
                       if (options_.discard) return {};
                       return Fail(ErrorCode::kUsage, "only 0 can replace a commit's own setting");
                     });
  }

  Result<void> Run(const Invocation& invocation) override {
    const TableScope scope = selection_.Scope(invocation);
    SKEP_ASSIGN(const bool is_one, NamesOneTable(invocation.context, {}, scope, BareName::kTable));
    if (!is_one) return RecoverAll(invocation, scope);
    options_.table = scope.targets.front();
    SKEP_ASSIGN(const RecoverSummary summary, Recover(invocation.context, options_));
    PrintRecovery(invocation, "summary", summary);
    return {};
  }

  Result<void> RecoverAll(const Invocation& invocation, const TableScope& scope) const {
    if (options_.abandon || options_.discard) {
      return Fail(ErrorCode::kUsage, "--abandon and --retain take one table",
                  "run `skep recover` without them, and then for each table that it fails on");
    }
    std::int64_t tables = 0;
    std::int64_t recovered = 0;
    SKEP_TRY(RecoverTables(invocation.context, scope, [&](const RecoverSummary& table) {
      tables += 1;
      if (table.outcome == Recovery::kNothingToDo) return;
      recovered += 1;
      PrintRecovery(invocation, "table", table);
    }));
    Print(invocation,
          selection_.WithCounts(Record("summary"))
              .Number("tables", tables)
              .Number("tables_recovered", recovered)
              .Flag("dry_run", invocation.context.dry_run),
          fmt::format("{}: {} of {} had an unfinished commit{}", selection_.name(),
                      fmt::group_digits(recovered), Count(tables, "table"), selection_.Describe()));
    return {};
  }

  int status() const override { return selection_.status(); }

  TableSelection selection_;
  RecoverOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeRecover() { return std::make_unique<RecoverCommand>(); }

}  // namespace skep::cli
