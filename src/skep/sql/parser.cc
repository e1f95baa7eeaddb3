#include "skep/sql/parser.h"

#include <array>
#include <utility>

#include <fmt/format.h>

#include "skep/schema/lexer.h"
#include "skep/sql/alter_table.h"
#include "skep/sql/clauses.h"
#include "skep/sql/create_table.h"
#include "skep/sql/insert.h"
#include "skep/sql/settings.h"
#include "skep/sql/show.h"

namespace skep {
namespace {

constexpr std::string_view kStatements =
    "the statements are CREATE DATABASE, USE, CREATE TABLE, INSERT, LOAD DATA, SELECT, "
    "ALTER TABLE, DROP TABLE, UNDROP TABLE, MSCK REPAIR TABLE, SHOW, DESCRIBE and SET";

constexpr auto kUnsupportedStatements = std::to_array<UnsupportedPhrase>({
    {"DROP DATABASE", "drop its tables; the engine that owns the catalog drops the database"},
    {"DROP VIEW", "skep has no views"},
    {"TRUNCATE", "use ALTER TABLE ... DROP PARTITION, or an INSERT OVERWRITE with --allow-empty"},
});

Result<CreateDatabaseStatement> ParseCreateDatabase(Lexer& lexer) {
  CreateDatabaseStatement statement{.if_not_exists = lexer.Accept("IF NOT EXISTS")};
  SKEP_ASSIGN(statement.name, ParseDatabaseName(lexer));
  while (true) {
    if (lexer.Accept("COMMENT")) {
      SKEP_TRY(lexer.String("a comment"));
    } else if (statement.location.empty() && lexer.Accept("LOCATION")) {
      SKEP_ASSIGN(statement.location, ParseLocation(lexer));
    } else if (lexer.Accept("WITH DBPROPERTIES") || lexer.Accept("WITH PROPERTIES")) {
      SKEP_TRY(ParseProperties(lexer));
    } else {
      return statement;
    }
  }
}

Result<RepairStatement> ParseRepair(Lexer& lexer) {
  RepairStatement statement;
  SKEP_ASSIGN(statement.name, ParseTableName(lexer));
  if (lexer.Accept("DROP PARTITIONS")) {
    statement.add = false;
    statement.drop = true;
  } else if (!lexer.Accept("ADD PARTITIONS")) {
    statement.drop = lexer.Accept("SYNC PARTITIONS");
  }
  return statement;
}

Result<DropTableStatement> ParseDropTable(Lexer& lexer) {
  DropTableStatement statement{.if_exists = lexer.Accept("IF EXISTS")};
  SKEP_ASSIGN(statement.name, ParseTableName(lexer));
  statement.purge = lexer.Accept("PURGE");
  return statement;
}

Result<UndropTableStatement> ParseUndropTable(Lexer& lexer) {
  UndropTableStatement statement;
  SKEP_ASSIGN(statement.name, ParseTableName(lexer));
  if (lexer.Accept("LOCATION")) {
    SKEP_ASSIGN(statement.location, ParseLocation(lexer));
  }
  return statement;
}

// Hive puts the WITH of an INSERT before it.
Result<void> ParseQueryOrInsert(Lexer& lexer, Statement& statement) {
  Lexer ahead = lexer;
  if (const auto prelude = query::ParsePrelude(ahead); prelude && ahead.Accept("INSERT")) {
    lexer = ahead;
    SKEP_ASSIGN(statement.body, ParseInsert(lexer, *prelude));
  } else {
    SKEP_ASSIGN(query::Syntax syntax, query::ParseQuery(lexer));
    statement.body = SelectStatement{.query = std::move(syntax)};
  }
  return {};
}

Failure RefuseStatement(const Lexer& lexer) {
  if (auto refused = RefuseAny(lexer, kUnsupportedStatements); !refused)
    return Failure(std::move(refused).error());
  if (lexer.PeekWord().empty()) return lexer.Expected("a statement");
  std::string name(lexer.PeekWord());
  if (Lexer ahead = lexer; ahead.Accept("CREATE OR REPLACE")) {
    name = "CREATE OR REPLACE";
  } else if (ahead.Accept("CREATE")) {
    if (ahead.PeekWord().empty()) return ahead.Expected("DATABASE or TABLE");
    name = fmt::format("CREATE {}", ahead.PeekWord());
  }
  return lexer.Reject(name + " is not supported", std::string(kStatements));
}

// What follows a SET on its line may be the rest of a value that has a semicolon in it.
Failure RefuseRestOfValue(const Lexer& lexer) {
  return Failure(Error{.code = ErrorCode::kBadInput,
                       .message = "what follows the SET on its line is no statement that skep has",
                       .at = fmt::format("line {}", lexer.line()),
                       .hint = "quote a value that has a semicolon; " + std::string(kStatements)});
}

Result<Statement> ParseStatement(Lexer& lexer, bool follows_set) {
  Statement statement{.line = lexer.line()};
  if (lexer.Accept("CREATE DATABASE") || lexer.Accept("CREATE SCHEMA")) {
    SKEP_ASSIGN(statement.body, ParseCreateDatabase(lexer));
  } else if (lexer.Accept("CREATE TABLE")) {
    SKEP_ASSIGN(statement.body, ParseCreateTable(lexer, /*external=*/false));
  } else if (lexer.Accept("CREATE EXTERNAL TABLE")) {
    SKEP_ASSIGN(statement.body, ParseCreateTable(lexer, /*external=*/true));
  } else if (lexer.Accept("MSCK REPAIR TABLE") || lexer.Accept("REPAIR TABLE")) {
    SKEP_ASSIGN(statement.body, ParseRepair(lexer));
  } else if (lexer.Accept("USE")) {
    SKEP_ASSIGN(std::string database, ParseDatabaseName(lexer));
    statement.body = UseStatement{.database = std::move(database)};
  } else if (lexer.At("INSERT") || query::AtQuery(lexer)) {
    SKEP_TRY(ParseQueryOrInsert(lexer, statement));
  } else if (lexer.Accept("LOAD DATA")) {
    SKEP_ASSIGN(statement.body, ParseLoad(lexer));
  } else if (lexer.Accept("ALTER TABLE")) {
    SKEP_TRY(ParseAlterTable(lexer, statement));
  } else if (lexer.Accept("DROP TABLE")) {
    SKEP_ASSIGN(statement.body, ParseDropTable(lexer));
  } else if (lexer.Accept("UNDROP TABLE")) {
    SKEP_ASSIGN(statement.body, ParseUndropTable(lexer));
  } else if (lexer.Accept("SHOW")) {
    SKEP_ASSIGN(statement.body, ParseShow(lexer));
  } else if (lexer.Accept("DESCRIBE") || lexer.Accept("DESC")) {
    SKEP_ASSIGN(statement.body, ParseDescribe(lexer));
  } else if (lexer.Accept("SET")) {
    SKEP_ASSIGN(statement.body, ParseSet(lexer));
  } else {
    return follows_set ? RefuseRestOfValue(lexer) : RefuseStatement(lexer);
  }
  return statement;
}

}  // namespace

Result<std::vector<Statement>> ParseScript(std::string_view script) {
  Lexer lexer(script, ErrorCode::kBadInput);
  std::vector<Statement> statements;
  int line_of_set = 0;  // Where the last statement ended, if it was a SET.
  while (!lexer.AtEnd()) {
    if (lexer.Accept(";")) continue;
    SKEP_ASSIGN(statements.emplace_back(), ParseStatement(lexer, lexer.line() == line_of_set));
    const bool is_set = std::holds_alternative<SetStatement>(statements.back().body);
    line_of_set = is_set ? lexer.line() : 0;
    if (!lexer.AtEnd()) SKEP_TRY(lexer.Expect(";"));
  }
  return statements;
}

}  // namespace skep
