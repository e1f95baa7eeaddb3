#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "skep/ops/append.h"
#include "skep/query/query.h"
#include "skep/sql/check/forecast.h"
#include "skep/sql/execute/temporaries.h"
#include "skep/sql/parser.h"
#include "skep/sql/run.h"
#include "skep/sql/settings.h"
#include "skep/table/settings.h"

namespace skep {

// What one script's statements share.
//
// Each statement is executed twice. The first time, the script is being checked: `catalog` is then
// `forecast`, and `context` is that of a dry run. The statement fails if it can be seen that it
// would, makes its change in `catalog`, and neither prints nor writes.
struct Session {
  const Context& context;
  const SqlOptions& options;
  Catalog& catalog;
  Temporaries& temporaries;
  Forecast* forecast = nullptr;
  // While checking, for those beyond the one that a statement fails with.
  std::vector<Error>* obstacles = nullptr;
  // Set for a statement about a temporary table, which has their context and catalog.
  const Session* outer = nullptr;

  std::string database = "default";
  ScriptSettings settings;
  std::vector<std::pair<std::string, std::string>> typed_settings;  // In their order.

  std::optional<Time> now;  // Set for the inserts of one statement, which must agree on it.

  bool checking() const { return forecast != nullptr; }
  bool changes_catalog() const { return checking() || !context.dry_run; }
  // The same state with another catalog.
  Session With(const Context& other_context, Catalog& other_catalog,
               Forecast* other_forecast) const;

  TableName Resolve(TableName name) const;
  // As FindTable, in `catalog`. The name is resolved.
  Result<Table> Find(const TableName& name, Detail detail = Detail::kColumns) const;
  // While checking: the same, for a statement that will add or remove files or partitions.
  Result<Table> FindToChange(const TableName& name, Detail detail = Detail::kColumns) const;
  // While checking: whether a dry run on the table shows now what the statement will meet. To be
  // asked before FindToChange.
  bool CanTry(const Table& table) const;
  Result<TableSettings> SettingsOf(const Table& table) const;

  // A query `for_catalog` is to be stored, so it may name nothing temporary.
  decltype(query::QueryRules::find) Finder(bool for_catalog = false) const;
  query::QueryRules RulesForQuery() const;
  // Fails if the query has an obstacle.
  Result<query::Query> Bind(const query::Syntax& syntax, const query::QueryRules& rules,
                            std::span<const Field> targets = {}) const;

  StatementResult Begin(std::string statement, std::string name) const;
  Result<void> Print(const ResultRows& rows) const;
};

// In dispatch.cc. Runs a statement on the catalog or on the temporary table that it names.
using ReportResult = std::function<void(const StatementResult&)>;
Result<void> Dispatch(Session& session, const Statement& statement, const ReportResult& report);
// The session for a statement about the table of this name.
Result<Session> SessionFor(const Session& session, const TableName& name);

// In multi_insert.cc. It reports each insert, and its failures have their lines.
Result<void> Execute(const Session& session, const MultiInsertStatement& statement,
                     const ReportResult& report);

// In script_state.cc. But for the last, they change only the session.
Result<StatementResult> Execute(Session& session, const UseStatement& statement);
Result<StatementResult> Execute(Session& session, const SetStatement& statement);
Result<StatementResult> Execute(Session& session, const ResetStatement& statement);
Result<StatementResult> Execute(Session& session, const TemporaryViewStatement& statement);
Result<StatementResult> Execute(Session& session, const CacheStatement& statement);
// Takes the settings from the options and from `typed_settings`.
Result<void> ApplySettings(Session& session);

// In definitions.cc.
Result<StatementResult> Execute(Session& session, const CreateDatabaseStatement& statement);
Result<StatementResult> Execute(Session& session, const CreateTableStatement& statement);
Result<StatementResult> Execute(Session& session, const DropTableStatement& statement);
Result<StatementResult> Execute(Session& session, const UndropTableStatement& statement);

// In alterations.cc.
Result<StatementResult> Execute(Session& session, const AlterStatement& statement);
Result<StatementResult> Execute(Session& session, const AddPartitionsStatement& statement);
Result<StatementResult> Execute(Session& session, const DropPartitionsStatement& statement);
Result<StatementResult> Execute(Session& session, const RepairStatement& statement);
Result<StatementResult> Execute(Session& session, const ConcatenateStatement& statement);

// In renames.cc.
Result<StatementResult> Execute(Session& session, const RenameStatement& statement);

// In upkeep.cc.
Result<StatementResult> Execute(Session& session, const TruncateStatement& statement);
Result<StatementResult> Execute(Session& session, const AnalyzeStatement& statement);

// In views.cc.
Result<StatementResult> Execute(Session& session, const CreateViewStatement& statement);
Result<StatementResult> Execute(Session& session, const DropViewStatement& statement);

// In writes.cc.
struct BoundInsert {
  Table table;
  bool is_dynamic = false;
  query::Query query;
};
Result<BoundInsert> BindInsert(const Session& session, const InsertStatement& statement);
Result<StatementResult> Execute(Session& session, const InsertStatement& statement);
Result<StatementResult> Execute(Session& session, const LoadStatement& statement);
// The options for new rows in a table of this format, as the settings have them.
Result<WriteOptions> WriteOptionsFor(const Session& session, const std::string& table,
                                     FileFormat format);
// Fails if `directory` needs new parents, and the settings forbid those.
Result<void> CheckMayMake(const Session& session, const std::string& directory);

// In reads.cc.
Result<StatementResult> Execute(Session& session, const SelectStatement& statement);
Result<StatementResult> Execute(Session& session, const ShowStatement& statement);
// The values are plain text.
Result<void> PrintListing(const Session& session, ResultRows listing);

}  // namespace skep
