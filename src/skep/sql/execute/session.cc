#include "skep/sql/execute/session.h"

#include <utility>
#include "skep/table/settings.h"

namespace skep {

TableName Session::Resolve(TableName name) const {
  if (name.database.empty()) name.database = database;
  return name;
}

StatementResult Session::Begin(std::string statement, std::string name) const {
  return {.statement = std::move(statement), .name = std::move(name), .catalog = catalog.address()};
}

query::QueryRules Session::RulesForQuery() const {
  const auto find = [this](const TableName& name, const std::string& assumed,
                           bool /*sees_temporary*/) -> Result<query::Source> {
    const TableName whole{name.database.empty() ? assumed : name.database, name.table};
    SKEP_ASSIGN(Table table, FindTable(context, whole.ToString()));
    SKEP_ASSIGN(const TableSettings stored, LoadSettings(context, table));
    return query::SourceTable{.table = std::move(table), .timezone = stored.timezone};
  };
  return {.find = find,
          .database = database,
          .ansi = settings.ansi,
          .timezone = settings.timezone,
          .truncate_times = options.truncate_times};
}

Result<void> Session::Print(const ResultRows& rows) const {
  return options.on_rows ? options.on_rows(rows) : Result<void>();
}

}  // namespace skep
