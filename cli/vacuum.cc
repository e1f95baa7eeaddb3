#include "skep/ops/vacuum.h"

#include <fmt/format.h>

#include "flags.h"
#include "reports.h"
#include "selection.h"
#include "skep/base/text.h"

namespace skep::cli {
namespace {

void PrintLeftover(const Invocation& invocation, const std::string& table,
                   const VacuumedLeftover& found) {
  const std::string_view removed = invocation.context.dry_run ? "would remove" : "removed";
  Print(invocation, ToRecord(table, found.leftover).Flag("removed", found.removed),
        fmt::format("{}: {} another tool's {}", table, found.removed ? removed : "left",
                    Describe(found.leftover)));
}

class VacuumCommand final : public Command {
  Help help() const override {
    return {
        "vacuum",
        "Delete expired files and those of dead writers",
        {"skep vacuum web.clicks --dry-run", "skep vacuum web --remove-leftovers --older-than 7d"}};
  }

  void Declare(Arguments& arguments) override {
    selection_.Declare(arguments);
    arguments.Time("--retain", options_.retain,
                   "Keep replaced files this long, whatever their commits say");
    arguments.Switch("--remove-leftovers", options_.remove_leftovers,
                     "Delete other tools' staging directories; needs --older-than");
    arguments.Time("--older-than", options_.older_than,
                   "How long leftovers, and staged files of other hosts, must lie untouched");
  }

  Result<void> Run(const Invocation& invocation) override {
    options_.scope = selection_.Scope(invocation);
    SKEP_ASSIGN(const auto tables, Vacuum(invocation.context, options_));
    VacuumedTable total;
    std::int64_t leftovers = 0;
    std::int64_t removed = 0;
    for (const VacuumedTable& table : tables) {
      for (const VacuumedLeftover& leftover : table.leftovers) {
        PrintLeftover(invocation, table.table, leftover);
        leftovers += 1;
        removed += leftover.removed ? 1 : 0;
      }
      total.files_removed += table.files_removed;
      total.bytes_removed += table.bytes_removed;
      total.transactions_aborted += table.transactions_aborted;
    }
    const std::string name =
        tables.size() == 1 && selection_.Describe().empty() ? tables[0].table : selection_.name();
    std::string text =
        fmt::format("{} {} ({}) that {} no longer needs",
                    invocation.context.dry_run ? "would delete" : "deleted",
                    Count(total.files_removed, "file"), FormatSize(total.bytes_removed), name);
    if (leftovers > 0 && !options_.remove_leftovers)
      text += "; --remove-leftovers --older-than 7d deletes old leftovers too";
    Print(invocation,
          selection_.WithCounts(Record("summary"))
              .Text("table", name)
              .Number("tables", std::ssize(tables))
              .Number("files_removed", total.files_removed)
              .Number("bytes_removed", total.bytes_removed)
              .Number("transactions_aborted", total.transactions_aborted)
              .Number("leftovers", leftovers)
              .Number("leftovers_removed", removed)
              .Number("commit", tables.size() == 1 ? tables[0].commit : std::nullopt)
              .Flag("dry_run", invocation.context.dry_run),
          text);
    return {};
  }

  int status() const override { return selection_.status(); }

  TableSelection selection_;
  VacuumOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeVacuum() { return std::make_unique<VacuumCommand>(); }

}  // namespace skep::cli
