#include "skep/sql/execute/session.h"

#include <utility>

namespace skep {

TableName Session::Resolve(TableName name) const {
  if (name.database.empty()) name.database = database;
  return name;
}

StatementResult Session::Begin(std::string statement, std::string name) const {
  return {.statement = std::move(statement), .name = std::move(name), .catalog = catalog.address()};
}

QueryRules Session::RulesForQuery() const {
  return {.database = database,
          .timezone = settings.timezone,
          .truncate_times = options.truncate_times};
}

Result<void> Session::Print(const ResultRows& rows) const {
  return options.on_rows ? options.on_rows(rows) : Result<void>();
}

}  // namespace skep
