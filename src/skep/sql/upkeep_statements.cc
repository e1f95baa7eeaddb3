#include "skep/sql/upkeep_statements.h"

#include "skep/sql/clauses.h"

namespace skep {

Result<TruncateStatement> ParseTruncate(Lexer& lexer) {
  TruncateStatement statement;
  lexer.Accept("TABLE");
  SKEP_ASSIGN(statement.name, ParseTableName(lexer));
  if (!lexer.Accept("PARTITION")) return statement;
  const Lexer start = lexer;
  SKEP_ASSIGN(statement.partition, ParsePartitionTerms(lexer));
  if (FixedValues(statement.partition).size() < statement.partition.size())
    return start.Reject("each key needs a value here", "leave a key out to mean all its values");
  return statement;
}

Result<AnalyzeStatement> ParseAnalyze(Lexer& lexer) {
  AnalyzeStatement statement;
  SKEP_ASSIGN(statement.name, ParseTableName(lexer));
  if (lexer.Accept("PARTITION")) {
    SKEP_ASSIGN(statement.partition, ParsePartitionTerms(lexer));
  }
  SKEP_TRY(lexer.Expect("COMPUTE STATISTICS"));
  statement.for_columns = lexer.Accept("FOR ALL COLUMNS") || lexer.Accept("FOR COLUMNS");
  if (statement.for_columns && !lexer.AtEnd() && !lexer.At(";") && !lexer.At("NOSCAN")) {
    do {
      SKEP_TRY(lexer.Identifier("a column name"));
    } while (lexer.Accept(","));
  }
  statement.noscan = lexer.Accept("NOSCAN");
  return statement;
}

}  // namespace skep
