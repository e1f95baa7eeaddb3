#include "skep/sql/run.h"

#include <set>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/ops/repair.h"
#include "skep/sql/parser.h"
#include "skep/table/attach.h"

namespace skep {
namespace {

class Session {
 public:
  Session(const Context& context, Catalog& catalog) : context_(context), catalog_(catalog) {}

  Result<StatementResult> operator()(const CreateDatabaseStatement& statement) {
    StatementResult result = Begin("create database", statement.name);
    result.skipped = statement.if_not_exists && catalog_.DatabaseLocation(statement.name);
    if (context_.dry_run) {
      rehearsed_databases_.insert(statement.name);
      return result;
    }
    const auto created = catalog_.CreateDatabase(statement.name, statement.location);
    SKEP_TRY(statement.if_not_exists ? Tolerate(ErrorCode::kAlreadyExists, created) : created);
    SKEP_ASSIGN(result.location, catalog_.DatabaseLocation(statement.name));
    return result;
  }

  Result<StatementResult> operator()(const UseStatement& statement) {
    SKEP_TRY(CheckDatabase(statement.database));
    database_ = statement.database;
    return Begin("use", database_);
  }

  Result<StatementResult> operator()(const CreateTableStatement& statement) {
    CatalogTable table = statement.table;
    if (table.name.database.empty()) table.name.database = database_;
    StatementResult result = Begin("create table", table.name.ToString());
    SKEP_TRY(CheckDatabase(table.name.database));
    if (!table.location.empty()) {
      SKEP_ASSIGN(table.location, context_.store->Canonical(table.location));
      SKEP_TRY(CheckNotInsideTable(context_, table.location));
    }
    auto created = context_.dry_run ? Rehearse(table) : catalog_.CreateTable(table);
    result.skipped = statement.if_not_exists && created.Is(ErrorCode::kAlreadyExists);
    if (result.skipped) return result;
    if (!created) return Failure(created.error());
    result.location = created->location;
    if (!context_.dry_run) Mark(*std::move(created));
    return result;
  }

  Result<StatementResult> operator()(const RepairStatement& statement) {
    TableName name = statement.name;
    if (name.database.empty()) name.database = database_;
    StatementResult result = Begin("repair table", name.ToString());
    SKEP_ASSIGN(
        const RepairSummary repaired,
        Repair(context_, {.table = result.name, .add = statement.add, .drop = statement.drop}));
    result.partitions_added = repaired.partitions_added;
    result.partitions_dropped = repaired.partitions_dropped;
    return result;
  }

 private:
  StatementResult Begin(std::string statement, std::string name) const {
    return {
        .statement = std::move(statement), .name = std::move(name), .catalog = catalog_.address()};
  }

  Result<void> CheckDatabase(const std::string& name) {
    if (!rehearsed_databases_.contains(name)) SKEP_TRY(catalog_.DatabaseLocation(name));
    return {};
  }

  Result<CatalogTable> Rehearse(const CatalogTable& table) {
    if (!catalog_.GetTable(table.name)) return table;
    return Fail(ErrorCode::kAlreadyExists, fmt::format("table {} already exists in {}",
                                                       table.name.ToString(), catalog_.address()));
  }

  // Gives the table its log at once, so that its path works as well as its name. A table that is
  // only read needs none.
  void Mark(CatalogTable created) {
    const auto table = DescribeTable(context_, catalog_, std::move(created));
    const auto log = table ? Attach(context_, *table) : Failure(table.error());
    if (!log) context_.notify("warning: skep cannot write to this table: " + log.error().message);
  }

  const Context& context_;
  Catalog& catalog_;
  std::string database_ = "default";
  std::set<std::string> rehearsed_databases_;
};

}  // namespace

Result<void> RunSql(const Context& context, std::string_view script,
                    const std::function<void(const StatementResult&)>& on_statement) {
  SKEP_ASSIGN(const auto statements, ParseScript(script));
  SKEP_ASSIGN(const auto catalog, context.OpenCatalog());
  Session session(context, *catalog);
  std::int64_t done = 0;
  for (const Statement& statement : statements) {
    SKEP_TRY(context.CheckStop());
    auto result = std::visit(session, statement.body);
    if (!result) {
      result.error().at = fmt::format("line {}", statement.line);
      if (done > 0 && !result.Is(ErrorCode::kOutcomeUnknown))
        result.error().state = Count(done, "earlier statement") + " ran";
      return Failure(result.error());
    }
    on_statement(*result);
    ++done;
  }
  return {};
}

}  // namespace skep
