#include "skep/sql/show.h"

#include "skep/sql/clauses.h"

namespace skep {
namespace {

using What = ShowStatement::What;

bool AcceptIn(Lexer& lexer) { return lexer.Accept("IN") || lexer.Accept("FROM"); }

Result<ShowStatement> ParseListing(Lexer& lexer, What what) {
  ShowStatement statement{.what = what};
  if (what != What::kDatabases && AcceptIn(lexer)) {
    SKEP_ASSIGN(statement.name.database, ParseDatabaseName(lexer));
  }
  if (lexer.Accept("LIKE") || lexer.AtString()) {
    SKEP_ASSIGN(statement.filter, lexer.String("a pattern"));
  }
  return statement;
}

Result<ShowStatement> ParseAboutTable(Lexer& lexer, What what) {
  ShowStatement statement{.what = what};
  SKEP_ASSIGN(statement.name, ParseTableName(lexer));
  if (what == What::kPartitions && lexer.Accept("PARTITION")) {
    SKEP_ASSIGN(statement.filter, ParsePartitionCondition(lexer));
  } else if (what == What::kProperties && lexer.Accept("(")) {
    SKEP_ASSIGN(statement.filter, lexer.String("a property's name"));
    SKEP_TRY(lexer.Expect(")"));
  }
  return statement;
}

}  // namespace

Result<ShowStatement> ParseShow(Lexer& lexer) {
  if (lexer.Accept("DATABASES") || lexer.Accept("SCHEMAS"))
    return ParseListing(lexer, What::kDatabases);
  if (lexer.Accept("TABLES")) return ParseListing(lexer, What::kTables);
  if (lexer.Accept("VIEWS")) return ParseListing(lexer, What::kViews);
  if (lexer.Accept("PARTITIONS")) return ParseAboutTable(lexer, What::kPartitions);
  if (lexer.Accept("COLUMNS IN") || lexer.Accept("COLUMNS FROM"))
    return ParseAboutTable(lexer, What::kColumns);
  if (lexer.Accept("TBLPROPERTIES")) return ParseAboutTable(lexer, What::kProperties);
  if (lexer.Accept("CREATE TABLE")) return ParseAboutTable(lexer, What::kCreateTable);
  return lexer.Expected(
      "DATABASES, TABLES, VIEWS, PARTITIONS, COLUMNS IN, TBLPROPERTIES or CREATE TABLE");
}

Result<ShowStatement> ParseDescribe(Lexer& lexer) {
  lexer.Accept("TABLE");
  const bool details = lexer.Accept("FORMATTED") || lexer.Accept("EXTENDED");
  return ParseAboutTable(lexer, details ? What::kDetails : What::kDescription);
}

}  // namespace skep
