#include <fmt/format.h>

#include "output.h"
#include "skep/base/text.h"
#include "skep/sql/run.h"
#include "text_file.h"

namespace skep::cli {
namespace {

std::string Describe(const StatementResult& result, bool dry_run) {
  if (result.statement == "use") return {};
  if (result.statement == "repair table") {
    return fmt::format("{}: {} {}, and {} {}", result.name, dry_run ? "would add" : "added",
                       Count(result.partitions_added, "partition"), dry_run ? "drop" : "dropped",
                       result.partitions_dropped);
  }
  const std::string_view kind =
      std::string_view(result.statement).substr(result.statement.find(' ') + 1);
  if (result.skipped) {
    return fmt::format("{} {} already exists in {}", kind, result.name, result.catalog);
  }
  return fmt::format("{} {} {} in {} {}", dry_run ? "would create" : "created", kind, result.name,
                     IsMetastoreAddress(result.catalog) ? "metastore" : "warehouse",
                     result.catalog);
}

class SqlCommand final : public Command {
  Help help() const override {
    return {"sql", "Run CREATE DATABASE, USE, CREATE TABLE and MSCK REPAIR TABLE",
            "skep sql \"CREATE TABLE clicks (id BIGINT, ts TIMESTAMP) PARTITIONED BY (dt DATE) "
            "STORED AS PARQUET\""};
  }

  void Declare(Arguments& arguments) override {
    arguments.Text("STATEMENTS", "", script_, "HiveQL, separated by semicolons", /*optional=*/true);
    arguments.Text("-f,--file", "FILE", file_, "Read them from a file, or - for standard input");
  }

  Result<void> Run(const Invocation& invocation) override {
    if (script_.empty() == file_.empty()) {
      return Fail(ErrorCode::kUsage, "give either statements or -f FILE", "see `skep sql --help`");
    }
    if (!file_.empty()) {
      SKEP_ASSIGN(script_, ReadTextFile(file_));
    }
    std::int64_t statements = 0;
    auto outcome = RunSql(invocation.context, script_, [&](const StatementResult& result) {
      ++statements;
      Print(invocation,
            Record("statement")
                .Text("statement", result.statement)
                .Text("name", result.name)
                .Text("location", result.location)
                .Text("catalog", result.catalog)
                .Flag("skipped", result.skipped)
                .Number("partitions_added", result.partitions_added)
                .Number("partitions_dropped", result.partitions_dropped),
            Describe(result, invocation.context.dry_run));
    });
    if (!outcome && !file_.empty() && !outcome.error().at.empty()) {
      outcome.error().at = file_ + ", " + outcome.error().at;
    }
    SKEP_TRY(outcome);
    Print(invocation,
          Record("summary")
              .Number("statements", statements)
              .Flag("dry_run", invocation.context.dry_run),
          {});
    return {};
  }

  std::string script_;
  std::string file_;
};

}  // namespace

std::unique_ptr<Command> MakeSql() { return std::make_unique<SqlCommand>(); }

}  // namespace skep::cli
