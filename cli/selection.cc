#include "selection.h"

#include <algorithm>

#include <fmt/format.h>

#include "flags.h"
#include "reports.h"
#include "skep/base/text.h"

namespace skep::cli {

void TableSelection::Declare(Arguments& arguments) {
  arguments.List("TABLE", "", given_.targets,
                 "db.table, a database, a pattern such as 'db.*', or a location if it has a slash",
                 /*optional=*/true);
  arguments.Switch("--all", given_.all, "Every table of every database");
  arguments.Each("--include", "PATTERN,...", given_.include,
                 "Only these tables, as in 'logs_*' or 'web.clicks_*'");
  arguments.Each("--exclude", "PATTERN,...", given_.exclude, "Not these tables or databases");
}

TableScope TableSelection::Scope(const Invocation& invocation) {
  TableScope scope = given_;
  scope.on_skipped = [this, &invocation](const SkippedTable& table) {
    skipped_.push_back(table);
    PrintNotice(fmt::format("passed over {}: {}", table.table, table.reason));
    Print(invocation,
          Record("skipped")
              .Text("table", table.table)
              .Text("kind", table.kind)
              .Text("reason", table.reason),
          {});
  };
  scope.on_failed = [this, &invocation](const FailedTable& table) {
    failed_.push_back(table);
    PrintNotice(table.table + ": " + table.error.ToString());
    Print(invocation, ToRecord("failed", table.error).Text("table", table.table), {});
  };
  return scope;
}

std::string TableSelection::name() const {
  return given_.all ? "the warehouse" : Join(given_.targets, ", ");
}

std::map<std::string, std::int64_t> TableSelection::SkippedByKind() const {
  std::map<std::string, std::int64_t> counts;
  for (const SkippedTable& table : skipped_) counts[table.kind] += 1;
  return counts;
}

Record TableSelection::WithCounts(Record summary) const {
  return summary.Number("tables_skipped", std::ssize(skipped_))
      .Counts("skipped_kinds", SkippedByKind())
      .Number("tables_failed", std::ssize(failed_));
}

std::string TableSelection::Describe() const {
  std::vector<std::string> kinds;
  for (const auto& [kind, count] : SkippedByKind())
    kinds.push_back(fmt::format("{} {}", fmt::group_digits(count), kind));
  std::string text;
  if (!kinds.empty()) {
    text = fmt::format("; passed over {} ({})", Count(std::ssize(skipped_), "table"),
                       Join(kinds, ", "));
  }
  if (!failed_.empty()) text += fmt::format("; {} failed", Count(std::ssize(failed_), "table"));
  return text;
}

int TableSelection::status() const {
  if (failed_.empty()) return 0;
  const bool is_unfinished = std::ranges::any_of(failed_, [](const FailedTable& table) {
    return table.error.code == ErrorCode::kOutcomeUnknown;
  });
  return is_unfinished ? ExitStatus(ErrorCode::kOutcomeUnknown) : 1;
}

}  // namespace skep::cli
