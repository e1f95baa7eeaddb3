#include "skep/sql/session_statements.h"

#include <utility>

#include "skep/sql/clauses.h"
#include "skep/sql/create_table.h"
#include "skep/sql/script/set_statement.h"
#include "skep/sql/view_statements.h"

namespace skep {
namespace {

Result<TableName> ParseNameOfTemporary(Lexer& lexer) {
  const Lexer start = lexer;
  SKEP_ASSIGN(TableName name, ParseTableName(lexer));
  if (!name.database.empty()) return start.Reject("a temporary view has no database");
  return name;
}

Result<TemporaryViewStatement> ParseTemporaryView(Lexer& lexer, bool replace, bool is_global) {
  TemporaryViewStatement view{.replace = replace};
  SKEP_ASSIGN(view.name, ParseNameOfTemporary(lexer));
  if (is_global) view.name.database = "global_temp";
  SKEP_ASSIGN(view.body, ParseViewBody(lexer));
  return view;
}

Result<CreateTableStatement> ParseTemporaryTable(Lexer& lexer, bool external) {
  const Lexer start = lexer;
  SKEP_ASSIGN(CreateTableStatement create, ParseCreateTable(lexer, external));
  create.temporary = true;
  CatalogTable& table = create.table;
  if (!table.location.empty() && (!table.external || create.query)) {
    return start.Reject("a temporary table with a LOCATION can only be read",
                        "leave the LOCATION out; or write EXTERNAL, and list the columns");
  }
  // Nobody else reads its files, and text cannot hold every value.
  if (create.query && !create.states_format) table.definition.format = FileFormat::kParquet;
  return create;
}

Result<bool> ParseCreateTemporary(Lexer& lexer, Statement& statement) {
  Lexer ahead = lexer;
  if (!ahead.Accept("CREATE")) return false;
  const bool replace = ahead.Accept("OR REPLACE");
  const bool is_global = ahead.Accept("GLOBAL");
  if (!ahead.Accept("TEMPORARY") && !ahead.Accept("TEMP")) return false;
  const bool external = ahead.Accept("EXTERNAL");
  if (!external && ahead.Accept("VIEW")) {
    SKEP_ASSIGN(statement.body, ParseTemporaryView(ahead, replace, is_global));
  } else if (!replace && !is_global && ahead.Accept("TABLE")) {
    SKEP_ASSIGN(statement.body, ParseTemporaryTable(ahead, external));
  } else {
    return false;
  }
  lexer = ahead;
  return true;
}

// With a query, it makes a temporary view.
Result<void> ParseCache(Lexer& lexer, Statement& statement) {
  Lexer start = lexer;
  SKEP_ASSIGN(TableName name, ParseTableName(lexer));
  if (lexer.Accept("OPTIONS")) SKEP_TRY(ParseProperties(lexer));
  if (!lexer.Accept("AS") && !query::AtQuery(lexer)) {
    statement.body = CacheStatement{.name = std::move(name)};
    return {};
  }
  auto& view = statement.body.emplace<TemporaryViewStatement>();
  SKEP_ASSIGN(view.name, ParseNameOfTemporary(start));
  return ParseQueryOfView(lexer, view.body);
}

}  // namespace

Result<bool> ParseSessionStatement(Lexer& lexer, Statement& statement) {
  if (lexer.Accept("RESET")) {
    const Lexer start = lexer;
    const std::string key(lexer.Bare("=;"));
    if (!key.empty() && !IsSettingKey(key)) return start.Expected("the name of a setting");
    statement.body = ResetStatement{.key = key};
  } else if (lexer.Accept("CACHE TABLE") || lexer.Accept("CACHE LAZY TABLE")) {
    SKEP_TRY(ParseCache(lexer, statement));
  } else if (lexer.Accept("UNCACHE TABLE") || lexer.Accept("REFRESH TABLE")) {
    const bool if_exists = lexer.Accept("IF EXISTS");
    SKEP_ASSIGN(TableName name, ParseTableName(lexer));
    statement.body = CacheStatement{.name = if_exists ? TableName() : std::move(name)};
  } else if (lexer.Accept("CLEAR CACHE")) {
    statement.body = CacheStatement();
  } else if (!lexer.At("REFRESH FUNCTION") && lexer.Accept("REFRESH")) {
    SKEP_TRY(lexer.AtString() ? lexer.String("a path") : std::string(lexer.Bare(";")));
    statement.body = CacheStatement();
  } else {
    return ParseCreateTemporary(lexer, statement);
  }
  return true;
}

}  // namespace skep
