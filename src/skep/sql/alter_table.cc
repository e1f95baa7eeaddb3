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
  } else if (lexer.Accept("RECOVER PARTITIONS")) {
    statement.body = RepairStatement{.name = std::move(name)};
  } else {
    return lexer.Expected(
        "CONCATENATE, ADD COLUMNS, ADD PARTITION, DROP PARTITION or SET TBLPROPERTIES");
  }
  return {};
}

}  // namespace skep
