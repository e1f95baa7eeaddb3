#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "skep/base/result.h"
#include "skep/catalog/catalog.h"
#include "skep/ops/partitions.h"
#include "skep/query/syntax/parser.h"

// In every statement, a table's database is empty unless the text names one, and a location is as
// it was typed.
namespace skep {

struct CreateDatabaseStatement {
  std::string name;
  std::string location;  // Empty without the clause.
  bool if_not_exists = false;
};

struct UseStatement {
  std::string database;
};

struct CreateTableStatement {
  CatalogTable table;
  bool if_not_exists = false;
  // With either of these, `table` has no columns yet.
  std::optional<TableName> like;
  query::Syntax query;
  bool states_format = false;
  std::vector<std::string> key_names;  // Those of the query's columns that become keys.
};

struct RepairStatement {
  TableName name;
  bool add = true;
  bool drop = false;
};

// One item of PARTITION (...).
struct PartitionTerm {
  std::string key;
  std::optional<std::string> value;  // None for a dynamic key; empty for NULL.
};

struct InsertStatement {
  TableName name;
  bool overwrite = false;
  std::vector<PartitionTerm> partition;
  std::vector<std::string> columns;  // Empty for all.
  query::Syntax query;
};

struct LoadStatement {
  TableName name;
  std::string path;
  bool local = false;
  bool overwrite = false;
  std::vector<PartitionTerm> partition;
};

struct ConcatenateStatement {
  TableName name;
  std::string where;
};

struct AlterStatement {
  TableName name;
  TableChange change;
};

struct AddPartitionsStatement {
  TableName name;
  AddPartitionsOptions options;
};

struct DropPartitionsStatement {
  TableName name;
  DropPartitionsOptions options;
};

struct DropTableStatement {
  TableName name;
  bool if_exists = false;
  bool purge = false;
};

struct UndropTableStatement {
  TableName name;
  std::string location;
};

struct SelectStatement {
  query::Syntax query;
};

struct ShowStatement {
  enum class What : std::uint8_t {
    kDatabases,
    kTables,
    kPartitions,
    kColumns,
    kProperties,
    kCreateTable,
    kDescription,
    kDetails,
  };

  What what = What::kTables;
  TableName name;
  std::string filter;  // A pattern of names, a condition on partitions, or a property's name.
};

struct SetStatement {
  std::string key;
  std::optional<std::string> value;  // None to show it.
};

struct Statement {
  int line = 0;
  std::variant<CreateDatabaseStatement, UseStatement, CreateTableStatement, RepairStatement,
               InsertStatement, LoadStatement, ConcatenateStatement, AlterStatement,
               AddPartitionsStatement, DropPartitionsStatement, DropTableStatement,
               UndropTableStatement, SelectStatement, ShowStatement, SetStatement>
      body;
};

// Parses a whole HiveQL script, which must outlive the result.
// Fails with kBadInput, giving the line, the column and a caret.
Result<std::vector<Statement>> ParseScript(std::string_view script);

}  // namespace skep
