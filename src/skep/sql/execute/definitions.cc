#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/ops/drop.h"
#include "skep/ops/undrop.h"
#include "skep/sql/execute/session.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/attach.h"
#include "skep/table/dropped.h"
#include "skep/table/zone.h"

namespace skep {
namespace {

Result<void> CheckDatabase(const Session& session, const std::string& name) {
  if (!session.rehearsed.contains(name)) SKEP_TRY(session.catalog.DatabaseLocation(name));
  return {};
}

// Gives the table its log at once, so that its path works as well as its name. A table that is
// only read needs none.
Result<Log> Mark(const Session& session, CatalogTable created) {
  SKEP_ASSIGN(const Table table,
              DescribeTable(session.context, session.catalog, std::move(created)));
  return Attach(session.context, table);
}

Result<void> CopyDefinition(const Session& session, const CreateTableStatement& statement,
                            TableDefinition& definition) {
  // They describe the other table, and not how its files are read or written.
  constexpr auto kNotCopied = std::to_array<std::string_view>(
      {"spark.", "EXTERNAL", "TRANSLATED_TO_EXTERNAL", "external.table.purge", "comment"});
  SKEP_ASSIGN(Table other, FindTable(session.context, session.Resolve(*statement.like).ToString()));
  TableDefinition& copy = other.definition;
  std::erase_if(copy.properties, [&](const auto& property) {
    return std::ranges::any_of(kNotCopied,
                               [&](auto start) { return property.first.starts_with(start); });
  });
  if (statement.states_format) {
    copy.format = definition.format;
    copy.serde_properties = definition.serde_properties;
  }
  for (const auto& [key, value] : definition.properties) copy.properties[key] = value;
  for (auto* fields : {&copy.columns, &copy.partition_keys}) {
    for (Field& field : *fields) field.name = ToLower(field.name);
  }
  definition = std::move(copy);
  return {};
}

// Returns the query's columns, under the names that they get in the table.
Result<std::vector<Field>> DefineFromQuery(const query::Query& query,
                                           const CreateTableStatement& statement,
                                           TableDefinition& definition) {
  SKEP_TRY(query.Check());
  SKEP_TRY(query.CheckStorable());
  std::vector<Field> columns = query.columns();
  for (Field& column : columns) column.name = ToLower(column.name);
  definition.columns = columns;
  for (const std::string& key : statement.key_names) {
    const auto column = std::ranges::find(definition.columns, key, &Field::name);
    if (column == definition.columns.end())
      return Fail(ErrorCode::kBadInput, "the query has no column for the key " + Quote(key));
    definition.partition_keys.push_back(*column);
    definition.columns.erase(column);
  }
  SKEP_TRY(Validate(definition));
  return columns;
}

Result<void> CheckUnused(const Session& session, const CatalogTable& table) {
  std::string location = table.location;
  if (location.empty()) {
    if (session.rehearsed.contains(table.name.database)) return {};
    SKEP_ASSIGN(const std::string database, session.catalog.DatabaseLocation(table.name.database));
    location = JoinPath(database, table.name.table);
  } else {
    SKEP_TRY(CheckMayMake(session, location));
  }
  SKEP_ASSIGN(const auto entries, ListIfPresent(*session.context.store, location));
  if (entries.empty()) return {};
  return Fail(ErrorCode::kRefused, location + " is not empty, so the query's rows would not be all",
              "choose another LOCATION, or CREATE the table and INSERT OVERWRITE it");
}

// Takes the new table away again if its rows fail, unless another writer has been quicker.
Result<WriteSummary> Fill(const Session& session, const CatalogTable& created,
                          const query::Query& query, const std::vector<Field>& columns) {
  const auto log = Mark(session, created);
  const auto write = [&]() -> Result<WriteSummary> {
    if (!log) return Failure(log.error());
    if (HasTimestamp(columns)) SKEP_TRY(query.timezone().Require());
    AppendOptions append{.input = {.rows = [&] { return query.Run(); }}};
    SKEP_ASSIGN(append.write,
                WriteOptionsFor(session, created.name.ToString(), created.definition.format));
    append.write.session_timezone = query.timezone().name();
    return Append(session.context, append);
  };
  auto written = write();
  if (written || written.Is(ErrorCode::kOutcomeUnknown)) return written;
  const auto head = log ? log->ReadHead() : Head();
  const bool is_gone =
      head && head->commit.number == 0 && session.catalog.ForgetTable(created.name);
  if (is_gone && log) std::ignore = Dismantle(*log);
  written.error().state =
      is_gone ? "the table was not created" : "the table is left without these rows";
  return written;
}

}  // namespace

Result<StatementResult> Execute(Session& session, const CreateDatabaseStatement& statement) {
  StatementResult result = session.Begin("create database", statement.name);
  result.skipped = statement.if_not_exists && session.catalog.DatabaseLocation(statement.name);
  if (session.context.dry_run) {
    session.rehearsed.insert(statement.name);
    return result;
  }
  const auto created = session.catalog.CreateDatabase(statement.name, statement.location);
  SKEP_TRY(statement.if_not_exists ? Tolerate(ErrorCode::kAlreadyExists, created) : created);
  SKEP_ASSIGN(result.location, session.catalog.DatabaseLocation(statement.name));
  return result;
}

Result<StatementResult> Execute(Session& session, const UseStatement& statement) {
  SKEP_TRY(CheckDatabase(session, statement.database));
  session.database = statement.database;
  return session.Begin("use", session.database);
}

Result<StatementResult> Execute(Session& session, const CreateTableStatement& statement) {
  const Context& context = session.context;
  CatalogTable table = statement.table;
  table.name = session.Resolve(table.name);
  StatementResult result = session.Begin("create table", table.name.ToString());
  SKEP_TRY(CheckDatabase(session, table.name.database));
  if (!table.location.empty()) {
    SKEP_ASSIGN(table.location, context.store->Canonical(table.location));
    SKEP_TRY(CheckNotInsideTable(context, table.location));
    if (HoldsTables(*context.store, table.location)) {
      return Fail(ErrorCode::kRefused, table.location + " has tables in it",
                  "give the table a directory of its own");
    }
  }
  const bool looks_first = statement.query || context.dry_run;
  if (looks_first && !session.rehearsed_drops.contains(result.name) &&
      session.catalog.GetTable(table.name)) {
    result.skipped = true;
    if (statement.if_not_exists) return result;
    return Fail(ErrorCode::kAlreadyExists,
                fmt::format("table {} already exists in {}", result.name, result.catalog));
  }
  if (context.dry_run) session.rehearsed.insert(result.name);
  if (statement.like) SKEP_TRY(CopyDefinition(session, statement, table.definition));
  query::Query query;
  std::vector<Field> columns;
  if (statement.query) {
    query::QueryRules rules = session.RulesForQuery();
    rules.exact = true;
    rules.fallback_timezone = ZoneOfNewTable();
    SKEP_ASSIGN(query, query::Query::Bind(context, statement.query, rules));
    SKEP_ASSIGN(columns, DefineFromQuery(query, statement, table.definition));
    if (!session.rehearsed_drops.contains(result.name)) SKEP_TRY(CheckUnused(session, table));
  }
  result.location = table.location;
  if (context.dry_run) return result;

  auto created = session.catalog.CreateTable(table);
  result.skipped = statement.if_not_exists && created.Is(ErrorCode::kAlreadyExists);
  if (result.skipped) return result;
  if (!created) return Failure(created.error());
  result.location = created->location;
  if (statement.query) {
    SKEP_ASSIGN(result.write, Fill(session, *created, query, columns));
  } else if (const auto log = Mark(session, *std::move(created)); !log) {
    context.notify("warning: skep cannot write to this table: " + log.error().message);
  }
  return result;
}

Result<StatementResult> Execute(Session& session, const DropTableStatement& statement) {
  const TableName name = session.Resolve(statement.name);
  StatementResult result = session.Begin("drop table", name.ToString());
  result.skipped = statement.if_exists && session.catalog.GetTable(name).Is(ErrorCode::kNotFound);
  if (result.skipped) return result;
  SKEP_ASSIGN(result.write,
              DropTable(session.context,
                        {.table = result.name,
                         .retain = statement.purge ? std::optional(Duration(0)) : std::nullopt}));
  result.location = result.write->location;
  if (session.context.dry_run) session.rehearsed_drops.insert(result.name);
  return result;
}

Result<StatementResult> Execute(Session& session, const UndropTableStatement& statement) {
  StatementResult result =
      session.Begin("undrop table", session.Resolve(statement.name).ToString());
  SKEP_ASSIGN(result.write,
              UndropTable(session.context, {.table = result.name, .location = statement.location}));
  result.location = result.write->location;
  return result;
}

}  // namespace skep
