#include "skep/sql/view_statements.h"

#include "skep/base/text.h"
#include "skep/sql/clauses.h"

namespace skep {
namespace {

Result<void> ParseColumnsOfView(Lexer& lexer, ViewBody& body) {
  do {
    Field& column = body.columns.emplace_back();
    SKEP_ASSIGN(column.name, lexer.Identifier("a column name"));
    if (lexer.Accept("COMMENT")) {
      SKEP_ASSIGN(column.comment, lexer.String("a comment"));
    }
  } while (lexer.Accept(","));
  return lexer.Expect(")");
}

}  // namespace

Result<void> ParseQueryOfView(Lexer& lexer, ViewBody& body) {
  if (!query::AtQuery(lexer)) return lexer.Expected("a query");
  const char* const begin = lexer.rest().data();
  SKEP_ASSIGN(body.query, query::ParseQuery(lexer));
  body.text = Trim(std::string_view(begin, lexer.rest().data()));
  return {};
}

Result<ViewBody> ParseViewBody(Lexer& lexer) {
  ViewBody body;
  if (lexer.Accept("(")) SKEP_TRY(ParseColumnsOfView(lexer, body));
  while (!lexer.Accept("AS")) {
    if (lexer.Accept("COMMENT")) {
      SKEP_ASSIGN(body.properties["comment"], lexer.String("a comment"));
    } else if (lexer.Accept("TBLPROPERTIES")) {
      SKEP_ASSIGN(Properties properties, ParseProperties(lexer));
      // A pasted SHOW CREATE TABLE may bring along how the original was stored.
      std::erase_if(properties, [](const auto& entry) {
        return entry.first.starts_with("view.") || entry.first.starts_with("spark.sql.") ||
               entry.first == "transient_lastDdlTime";
      });
      body.properties.merge(properties);
    } else if (lexer.At("USING")) {
      return lexer.Reject("a view of files is not supported",
                          "use CREATE TEMPORARY EXTERNAL TABLE with its columns and a LOCATION");
    } else if (!lexer.Accept("WITH SCHEMA BINDING") && !lexer.Accept("WITH SCHEMA COMPENSATION")) {
      return lexer.Expected("AS");
    }
  }
  SKEP_TRY(ParseQueryOfView(lexer, body));
  return body;
}

Result<CreateViewStatement> ParseCreateView(Lexer& lexer, bool replace) {
  if (replace && lexer.At("IF NOT EXISTS"))
    return lexer.Reject("a view cannot be both replaced and kept", "leave IF NOT EXISTS out");
  CreateViewStatement statement{.replace = replace, .if_not_exists = lexer.Accept("IF NOT EXISTS")};
  SKEP_ASSIGN(statement.view, ParseTableName(lexer));
  SKEP_ASSIGN(statement.body, ParseViewBody(lexer));
  return statement;
}

}  // namespace skep
