#include "skep/sql/alter_table.h"

#include <algorithm>
#include <array>
#include <utility>

#include "skep/base/text.h"
#include "skep/sql/clauses.h"
#include "skep/sql/create_table.h"

namespace skep {
namespace {

// They say what kind of table it is, or where its log lies.
constexpr auto kReservedProperties = std::to_array<std::string_view>(
    {"transactional", "table_type", "storage_handler", "metadata_location", "spark.sql.", "skep."});

Result<AlterStatement> ParseSetProperties(Lexer& lexer, TableName name) {
  const Lexer start = lexer;
  SKEP_ASSIGN(const Properties given, ParseProperties(lexer));
  AlterStatement statement{.name = std::move(name)};
  for (const auto& [key, value] : given) {
    const auto starts_key = [&](std::string_view word) { return ToLower(key).starts_with(word); };
    if (std::ranges::any_of(kReservedProperties, starts_key))
      return start.Reject("the property " + Quote(key) + " cannot be set here");
    if (!EqualsIgnoreCase(key, "external")) {
      statement.change.properties[key] = value;
    } else if (EqualsIgnoreCase(value, "true") || EqualsIgnoreCase(value, "false")) {
      // Hive ignores other spellings, and then deletes the files that were meant to be safe.
      statement.change.properties["EXTERNAL"] = EqualsIgnoreCase(value, "true") ? "TRUE" : "FALSE";
    } else {
      return start.Reject("EXTERNAL is either TRUE or FALSE");
    }
  }
  return statement;
}

Result<AlterStatement> ParseAddColumns(Lexer& lexer, TableName name) {
  AlterStatement statement{.name = std::move(name)};
  SKEP_ASSIGN(statement.change.added_columns, ParseColumns(lexer));
  statement.change.cascade = !lexer.Accept("RESTRICT") && lexer.Accept("CASCADE");
  return statement;
}

Failure RefuseColumnRename(const Lexer& lexer) {
  return lexer.Reject(
      "a column cannot be renamed: readers that go by name would find NULL in the old files",
      "write the rows again with CREATE TABLE ... AS SELECT, or give the name in a view");
}

// Hive's form names the column twice and has a type. Spark's has TYPE or COMMENT.
Result<ColumnChange> ParseColumnChange(Lexer& lexer, bool may_be_hives) {
  ColumnChange change;
  SKEP_ASSIGN(change.name, lexer.Identifier("a column name"));
  if (lexer.At(".")) return lexer.Reject("only a whole column can change", "give its whole type");
  Lexer ahead = lexer;
  const auto second = ahead.Identifier("the column's name once more");
  const bool is_hives =
      may_be_hives && second && EqualsIgnoreCase(*second, change.name) && !ahead.AtString();
  if (is_hives) lexer = ahead;
  if (is_hives || lexer.Accept("TYPE")) {
    SKEP_ASSIGN(change.type, ParseType(lexer));
  }
  if (!change.type && may_be_hives && second && ParseType(ahead)) return RefuseColumnRename(lexer);
  if (lexer.Accept("COMMENT")) {
    SKEP_ASSIGN(change.comment, lexer.String("a comment"));
  }
  if (lexer.At("FIRST") || lexer.At("AFTER")) {
    return lexer.Reject("a column cannot move: readers that go by position would misread old files",
                        "leave its place out");
  }
  if (!change.type && !change.comment) return lexer.Expected("TYPE or COMMENT");
  return change;
}

Result<AlterStatement> ParseChangeColumns(Lexer& lexer, TableName name, bool may_be_hives) {
  AlterStatement statement{.name = std::move(name)};
  lexer.Accept("COLUMN");
  do {
    SKEP_ASSIGN(statement.change.changed_columns.emplace_back(),
                ParseColumnChange(lexer, may_be_hives));
  } while (lexer.Accept(","));
  statement.change.cascade = !lexer.Accept("RESTRICT") && lexer.Accept("CASCADE");
  return statement;
}

Result<RenameStatement> ParseRename(Lexer& lexer, TableName name) {
  RenameStatement statement{.name = std::move(name)};
  SKEP_ASSIGN(statement.to, ParseTableName(lexer));
  return statement;
}

Result<AddPartitionsStatement> ParseAddPartitions(Lexer& lexer, TableName name) {
  AddPartitionsStatement statement{.name = std::move(name),
                                   .options = {.if_not_exists = lexer.Accept("IF NOT EXISTS")}};
  do {
    SKEP_TRY(lexer.Expect("PARTITION"));
    SKEP_ASSIGN(const auto terms, ParsePartitionTerms(lexer));
    NewPartition& partition = statement.options.partitions.emplace_back(FixedValues(terms));
    if (lexer.Accept("LOCATION")) {
      SKEP_ASSIGN(partition.location, ParseLocation(lexer));
    }
  } while (lexer.Accept(",") || lexer.At("PARTITION"));
  return statement;
}

Result<DropPartitionsStatement> ParseDropPartitions(Lexer& lexer, TableName name) {
  DropPartitionsStatement statement{.name = std::move(name),
                                    .options = {.if_exists = lexer.Accept("IF EXISTS")}};
  do {
    SKEP_TRY(lexer.Expect("PARTITION"));
    SKEP_ASSIGN(statement.options.where.emplace_back(), ParsePartitionCondition(lexer));
  } while (lexer.Accept(",") || lexer.At("PARTITION"));
  if (lexer.Accept("PURGE")) statement.options.retain = Duration(0);
  return statement;
}

}  // namespace

Result<void> ParseAlterTable(Lexer& lexer, Statement& statement) {
  SKEP_ASSIGN(TableName name, ParseTableName(lexer));
  if (lexer.At("PARTITION") || lexer.At("CONCATENATE")) {
    ConcatenateStatement concatenate{.name = std::move(name)};
    if (lexer.Accept("PARTITION")) {
      SKEP_ASSIGN(concatenate.where, ParsePartitionCondition(lexer));
    }
    statement.body = std::move(concatenate);
    return lexer.Expect("CONCATENATE");
  }
  if (lexer.Accept("SET TBLPROPERTIES")) {
    SKEP_ASSIGN(statement.body, ParseSetProperties(lexer, std::move(name)));
  } else if (lexer.Accept("ADD COLUMNS") || lexer.Accept("ADD COLUMN")) {
    SKEP_ASSIGN(statement.body, ParseAddColumns(lexer, std::move(name)));
  } else if (lexer.Accept("ADD")) {
    SKEP_ASSIGN(statement.body, ParseAddPartitions(lexer, std::move(name)));
  } else if (lexer.Accept("DROP")) {
    SKEP_ASSIGN(statement.body, ParseDropPartitions(lexer, std::move(name)));
  } else if (const bool is_change = lexer.Accept("CHANGE"); is_change || lexer.Accept("ALTER")) {
    SKEP_ASSIGN(statement.body, ParseChangeColumns(lexer, std::move(name), is_change));
  } else if (lexer.At("RENAME COLUMN")) {
    return RefuseColumnRename(lexer);
  } else if (lexer.Accept("RENAME TO")) {
    SKEP_ASSIGN(statement.body, ParseRename(lexer, std::move(name)));
  } else if (lexer.Accept("RECOVER PARTITIONS")) {
    statement.body = RepairStatement{.name = std::move(name)};
  } else {
    return lexer.Expected(
        "CONCATENATE, ADD COLUMNS, CHANGE COLUMN, ADD PARTITION, DROP PARTITION, RENAME TO or "
        "SET TBLPROPERTIES");
  }
  return {};
}

Result<RenameStatement> ParseAlterView(Lexer& lexer) {
  SKEP_ASSIGN(TableName name, ParseTableName(lexer));
  if (!lexer.Accept("RENAME TO"))
    return lexer.Expected("RENAME TO", "CREATE OR REPLACE VIEW makes any other change");
  SKEP_ASSIGN(RenameStatement statement, ParseRename(lexer, std::move(name)));
  statement.of_view = true;
  return statement;
}

}  // namespace skep
