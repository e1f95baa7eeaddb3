#pragma once

#include <set>
#include <string>

#include "skep/ops/append.h"
#include "skep/query/query.h"
#include "skep/sql/parser.h"
#include "skep/sql/run.h"
#include "skep/sql/settings.h"

namespace skep {

// What one script's statements share.
struct Session {
  const Context& context;
  const SqlOptions& options;
  Catalog& catalog;
  std::string database = "default";
  ScriptSettings settings;
  Properties typed_settings;  // By the key in lower case.
  // The databases and tables that a dry run would have created, and the tables it would have
  // dropped.
  std::set<std::string> rehearsed;
  std::set<std::string> rehearsed_drops;

  TableName Resolve(TableName name) const;
  StatementResult Begin(std::string statement, std::string name) const;
  query::QueryRules RulesForQuery() const;
  Result<void> Print(const ResultRows& rows) const;
};

// In definitions.cc.
Result<StatementResult> Execute(Session& session, const CreateDatabaseStatement& statement);
Result<StatementResult> Execute(Session& session, const UseStatement& statement);
Result<StatementResult> Execute(Session& session, const CreateTableStatement& statement);
Result<StatementResult> Execute(Session& session, const DropTableStatement& statement);
Result<StatementResult> Execute(Session& session, const UndropTableStatement& statement);

// In alterations.cc.
Result<StatementResult> Execute(Session& session, const AlterStatement& statement);
Result<StatementResult> Execute(Session& session, const AddPartitionsStatement& statement);
Result<StatementResult> Execute(Session& session, const DropPartitionsStatement& statement);
Result<StatementResult> Execute(Session& session, const RepairStatement& statement);
Result<StatementResult> Execute(Session& session, const ConcatenateStatement& statement);

// In writes.cc.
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
Result<StatementResult> Execute(Session& session, const SetStatement& statement);

}  // namespace skep
