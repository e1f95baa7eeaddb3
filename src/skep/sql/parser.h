#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "skep/base/result.h"
#include "skep/catalog/catalog.h"

namespace skep {

struct CreateDatabaseStatement {
  std::string name;
  std::string location;  // As typed; empty without the clause.
  bool if_not_exists = false;
};

struct UseStatement {
  std::string database;
};

struct CreateTableStatement {
  // The database is empty unless the statement names one, and the location is as typed.
  CatalogTable table;
  bool if_not_exists = false;
};

struct RepairStatement {
  TableName name;  // The database is empty unless the statement names one.
  bool add = true;
  bool drop = false;
};

struct Statement {
  int line = 0;
  std::variant<CreateDatabaseStatement, UseStatement, CreateTableStatement, RepairStatement> body;
};

// Parses a whole HiveQL script. Fails with kBadInput, giving the line, the column and a caret.
Result<std::vector<Statement>> ParseScript(std::string_view script);

}  // namespace skep
