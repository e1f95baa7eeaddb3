#include "skep/sql/parser.h"

#include <utility>

#include <fmt/format.h>

#include "skep/schema/lexer.h"
#include "skep/sql/clauses.h"
#include "skep/sql/create_table.h"

namespace skep {
namespace {

constexpr std::string_view kStatements =
    "the statements are CREATE DATABASE, USE, CREATE [EXTERNAL] TABLE and MSCK REPAIR TABLE";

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

Failure RefuseStatement(const Lexer& lexer) {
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

Result<Statement> ParseStatement(Lexer& lexer) {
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
  } else {
    return RefuseStatement(lexer);
  }
  return statement;
}

}  // namespace

Result<std::vector<Statement>> ParseScript(std::string_view script) {
  Lexer lexer(script, ErrorCode::kBadInput);
  std::vector<Statement> statements;
  while (!lexer.AtEnd()) {
    if (lexer.Accept(";")) continue;
    SKEP_ASSIGN(statements.emplace_back(), ParseStatement(lexer));
    if (!lexer.AtEnd()) SKEP_TRY(lexer.Expect(";"));
  }
  return statements;
}

}  // namespace skep
