#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <memory>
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
  bool temporary = false;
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

struct Statement;

// FROM source INSERT ... INSERT ...
struct MultiInsertStatement {
  std::vector<Statement> inserts;
  query::Syntax source;  // A query of the FROM alone.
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

struct RenameStatement {
  TableName name;
  TableName to;  // Without a database, it stays in its own.
  bool of_view = false;
};

struct TruncateStatement {
  TableName name;
  std::vector<PartitionTerm> partition;
};

struct AnalyzeStatement {
  TableName name;
  std::vector<PartitionTerm> partition;
  bool noscan = false;
  bool for_columns = false;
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
    kViews,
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
  std::optional<std::string> value;  // With any quotes. None to show it.
};

struct ResetStatement {
  std::string key;  // Empty for all.
};

struct ViewBody {
  std::vector<Field> columns;  // Their names and comments. Empty for the query's.
  Properties properties;
  query::Syntax query;
  std::string text;  // Of the query.
};

struct CreateViewStatement {
  TableName view;  // Nothing temporary hides it.
  bool replace = false;
  bool if_not_exists = false;
  ViewBody body;
};

struct TemporaryViewStatement {
  TableName name;
  bool replace = false;
  ViewBody body;
};

struct DropViewStatement {
  TableName name;
  bool if_exists = false;
};

// One about Spark's caches, of which skep has none.
struct CacheStatement {
  TableName name;  // What must exist; empty if nothing must.
};

struct UnreadableStatement {
  Error error;
  bool may_define = false;  // Later statements may need a table that it was to make.
};

struct Statement {
  int line = 0;
  std::variant<CreateDatabaseStatement, UseStatement, CreateTableStatement, RepairStatement,
               InsertStatement, LoadStatement, ConcatenateStatement, AlterStatement,
               AddPartitionsStatement, DropPartitionsStatement, DropTableStatement,
               UndropTableStatement, SelectStatement, ShowStatement, SetStatement, ResetStatement,
               MultiInsertStatement, TemporaryViewStatement, CacheStatement, UnreadableStatement,
               CreateViewStatement, DropViewStatement, RenameStatement, TruncateStatement,
               AnalyzeStatement>
      body;
  // Holds its text, if variables have made that differ from the script's.
  std::shared_ptr<const Lexer::Origin> origin;
};

// Parses any statement but a SET, up to its semicolon. The text must outlive the result. Fails with
// kBadInput, giving the line, the column and a caret. One that `follows_set` on its line may be the
// rest of a secret.
Result<Statement> ParseStatement(Lexer& lexer, bool follows_set);

}  // namespace skep
