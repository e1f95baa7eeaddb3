#include "skep/sql/insert.h"

#include <array>
#include <utility>

#include "skep/sql/clauses.h"

namespace skep {
namespace {

constexpr std::string_view kNameTheDirectory =
    "give the directory a name with CREATE EXTERNAL TABLE ... LOCATION, and insert into that";

constexpr auto kUnsupportedTargets = std::to_array<UnsupportedPhrase>({
    {"LOCAL DIRECTORY", kNameTheDirectory},
    {"DIRECTORY", kNameTheDirectory},
});

constexpr auto kUnsupportedAfterTarget = std::to_array<UnsupportedPhrase>({
    {"IF NOT EXISTS", "look with SHOW PARTITIONS first"},
    {"BY NAME", "list the columns in parentheses"},
    {"REPLACE WHERE", "use INSERT OVERWRITE with a PARTITION clause"},
    {"INPUTFORMAT", "the files must be in the table's format; `skep append` converts others"},
});

Result<std::vector<PartitionTerm>> ParseTargetPartition(Lexer& lexer) {
  std::vector<PartitionTerm> terms;
  if (lexer.Accept("PARTITION")) {
    SKEP_ASSIGN(terms, ParsePartitionTerms(lexer));
  }
  SKEP_TRY(RefuseAny(lexer, kUnsupportedAfterTarget));
  return terms;
}

}  // namespace

Result<InsertStatement> ParseInsert(Lexer& lexer, const query::Prelude& prelude) {
  InsertStatement statement{.overwrite = lexer.Accept("OVERWRITE")};
  if (!statement.overwrite && !lexer.Accept("INTO")) return lexer.Expected("INTO or OVERWRITE");
  if (!lexer.Accept("TABLE")) SKEP_TRY(RefuseAny(lexer, kUnsupportedTargets));
  SKEP_ASSIGN(statement.name, ParseTableName(lexer));
  SKEP_ASSIGN(statement.partition, ParseTargetPartition(lexer));
  if (lexer.At("(") && !query::AtQuery(lexer)) {
    SKEP_ASSIGN(statement.columns, ParseNameList(lexer));
  }
  if (!query::AtQuery(lexer)) return lexer.Expected("SELECT or VALUES");
  SKEP_ASSIGN(statement.query, query::ParseQuery(lexer, prelude));
  return statement;
}

Result<LoadStatement> ParseLoad(Lexer& lexer) {
  LoadStatement statement{.local = lexer.Accept("LOCAL")};
  SKEP_TRY(lexer.Expect("INPATH"));
  SKEP_ASSIGN(statement.path, ParseLocation(lexer));
  statement.overwrite = lexer.Accept("OVERWRITE");
  SKEP_TRY(lexer.Expect("INTO TABLE"));
  SKEP_ASSIGN(statement.name, ParseTableName(lexer));
  SKEP_ASSIGN(statement.partition, ParseTargetPartition(lexer));
  return statement;
}

}  // namespace skep
