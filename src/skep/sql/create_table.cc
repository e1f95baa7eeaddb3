#include "skep/sql/create_table.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/sql/clauses.h"
#include "skep/sql/storage_clauses.h"

namespace skep {
namespace {

constexpr std::string_view kNoConstraints = "remove it; skep does not enforce constraints";

constexpr auto kTableConstraints = std::to_array<UnsupportedPhrase>({
    {"CONSTRAINT", kNoConstraints},
    {"PRIMARY KEY", kNoConstraints},
    {"FOREIGN KEY", kNoConstraints},
    {"UNIQUE (", kNoConstraints},
    {"CHECK (", kNoConstraints},
});

constexpr auto kColumnConstraints = std::to_array<UnsupportedPhrase>({
    {"NOT NULL", kNoConstraints},
    {"DEFAULT", "remove it; a missing value is NULL"},
    {"GENERATED", "remove it; `skep append --derive` computes a partition key"},
    {"CONSTRAINT", kNoConstraints},
    {"PRIMARY KEY", kNoConstraints},
    {"REFERENCES", kNoConstraints},
    {"UNIQUE", kNoConstraints},
    {"CHECK", kNoConstraints},
});

constexpr auto kUnsupportedClauses = std::to_array<UnsupportedPhrase>({
    {"STORED BY", "skep writes plain tables: use STORED AS"},
    {"SKEWED BY", "remove it"},
    {"PARTITIONED BY SPEC", "list the keys and their types"},
    {"CLUSTER BY", "remove it"},
    {"DEFAULT COLLATION", "remove it; strings compare byte by byte"},
});

// The rest of a column's definition, after its name.
Result<Field> ParseColumn(Lexer& lexer, std::string_view name) {
  Field field{.name = ToLower(name)};
  SKEP_ASSIGN(field.type, ParseType(lexer));
  SKEP_TRY(RefuseAny(lexer, kColumnConstraints));
  if (lexer.Accept("COMMENT")) {
    SKEP_ASSIGN(field.comment, lexer.String("a comment"));
    SKEP_TRY(RefuseAny(lexer, kColumnConstraints));
  }
  return field;
}

Result<void> CloseList(Lexer& lexer) {
  if (lexer.Accept(")")) return {};
  return lexer.Expected(R"-("," or ")")-");
}

// Takes out of `columns` the one that a partition key without a type names.
Result<Field> TakeColumn(std::vector<Field>& columns, std::string_view name, const Lexer& at) {
  const auto column = std::ranges::find(columns, ToLower(name), &Field::name);
  if (column == columns.end()) {
    return at.Reject(fmt::format("the partition key {} is not among the columns", Quote(name)),
                     "name a column once, or give the key a type");
  }
  Field key = std::move(*column);
  columns.erase(column);
  return key;
}

Result<void> ParsePartitionKeys(Lexer& lexer, TableDefinition& definition) {
  SKEP_TRY(lexer.Expect("("));
  do {
    const Lexer start = lexer;
    SKEP_ASSIGN(const std::string name, lexer.Identifier("a partition key"));
    if (lexer.At("(")) {
      return start.Reject(
          fmt::format("the partition transform {} is not supported", Quote(name)),
          "declare a key, and fill it in the query, or with `skep append --derive`");
    }
    const bool typed = !lexer.At(",") && !lexer.At(")");
    SKEP_ASSIGN(definition.partition_keys.emplace_back(),
                typed ? ParseColumn(lexer, name) : TakeColumn(definition.columns, name, start));
  } while (lexer.Accept(","));
  return CloseList(lexer);
}

Result<RowOrder> ParseBucketColumns(Lexer& lexer) {
  RowOrder columns;
  SKEP_TRY(lexer.Expect("("));
  do {
    SKEP_ASSIGN(const std::string name, lexer.Identifier("a column name"));
    const bool descending = !lexer.Accept("ASC") && lexer.Accept("DESC");
    columns.push_back({.name = ToLower(name), .descending = descending});
    if (!lexer.Accept(descending ? "NULLS LAST" : "NULLS FIRST") && lexer.At("NULLS"))
      return lexer.Reject("in a bucket's order, NULL is the least value", "leave out NULLS");
  } while (lexer.Accept(","));
  SKEP_TRY(CloseList(lexer));
  return columns;
}

Result<void> ParseBuckets(Lexer& lexer, TableDefinition& definition) {
  constexpr int kMostBuckets = 1'000'000;
  SKEP_ASSIGN(const RowOrder clustered, ParseBucketColumns(lexer));
  for (const SortColumn& column : clustered) definition.bucket_columns.push_back(column.name);
  if (lexer.Accept("SORTED BY")) {
    SKEP_ASSIGN(definition.sort_columns, ParseBucketColumns(lexer));
  }
  SKEP_TRY(lexer.Expect("INTO"));
  SKEP_ASSIGN(definition.buckets, lexer.Integer("a number of buckets", 1, kMostBuckets));
  return lexer.Expect("BUCKETS");
}

Result<void> ParseClause(Lexer& lexer, CreateTableStatement& statement, StorageClauses& storage) {
  CatalogTable& table = statement.table;
  TableDefinition& definition = table.definition;
  if (lexer.Accept("DEFAULT COLLATION UTF8_BINARY")) return {};
  SKEP_TRY(RefuseAny(lexer, kUnsupportedClauses));
  if (statement.like && (lexer.At("PARTITIONED") || lexer.At("CLUSTERED")))
    return lexer.Reject("with LIKE, the keys and buckets are those of the other table");
  if (definition.columns.empty() && lexer.Accept("PARTITIONED BY")) {
    auto names = ParseNameList(lexer);
    if (!names) {
      names.error().hint = "list the columns first; before AS, name keys without types";
      return Failure(names.error());
    }
    statement.key_names = *std::move(names);
    return {};
  }
  if (lexer.Accept("PARTITIONED BY")) return ParsePartitionKeys(lexer, definition);
  if (lexer.Accept("CLUSTERED BY")) return ParseBuckets(lexer, definition);
  if (lexer.Accept("ROW FORMAT")) return storage.ParseRowFormat(lexer);
  if (lexer.Accept("STORED AS")) return storage.ParseStoredAs(lexer);
  if (lexer.Accept("USING")) return storage.ParseUsing(lexer);
  if (lexer.Accept("OPTIONS")) return storage.ParseOptions(lexer);
  if (lexer.Accept("LOCATION")) {
    SKEP_ASSIGN(table.location, ParseLocation(lexer));
  } else if (lexer.Accept("COMMENT")) {
    SKEP_ASSIGN(definition.properties["comment"], lexer.String("a comment"));
  } else if (lexer.Accept("TBLPROPERTIES")) {
    SKEP_ASSIGN(Properties properties, ParseProperties(lexer));
    definition.properties.merge(properties);
  } else {
    return lexer.Expected(
        "PARTITIONED BY, STORED AS, USING, ROW FORMAT, LOCATION, TBLPROPERTIES or \";\"");
  }
  return {};
}

}  // namespace

Result<std::vector<Field>> ParseColumns(Lexer& lexer) {
  std::vector<Field> columns;
  if (!lexer.Accept("(")) return lexer.Expected("the columns in parentheses");
  do {
    SKEP_TRY(RefuseAny(lexer, kTableConstraints));
    SKEP_ASSIGN(const std::string name, lexer.Identifier("a column name"));
    SKEP_ASSIGN(columns.emplace_back(), ParseColumn(lexer, name));
  } while (lexer.Accept(","));
  SKEP_TRY(CloseList(lexer));
  return columns;
}

Result<CreateTableStatement> ParseCreateTable(Lexer& lexer, bool external) {
  CreateTableStatement statement{.if_not_exists = lexer.Accept("IF NOT EXISTS")};
  CatalogTable& table = statement.table;
  table.external = external;
  const Lexer name = lexer;
  SKEP_ASSIGN(table.name, ParseTableName(lexer));
  const Lexer after_name = lexer;
  if (lexer.Accept("LIKE")) {
    SKEP_ASSIGN(statement.like, ParseTableName(lexer));
  } else if (lexer.At("(")) {
    SKEP_ASSIGN(table.definition.columns, ParseColumns(lexer));
  }
  StorageClauses storage;
  std::set<std::string> seen;
  while (!lexer.AtEnd() && !lexer.At(";") && !lexer.At("AS")) {
    if (!seen.insert(ToLower(lexer.PeekWord())).second) {
      return lexer.Reject(fmt::format("the statement has a second {} clause", lexer.PeekWord()));
    }
    SKEP_TRY(ParseClause(lexer, statement, storage));
  }
  SKEP_TRY(storage.ApplyTo(table));
  // As in a metastore. Otherwise DROP TABLE would take the files that were meant to be safe.
  for (const auto& [key, value] : table.definition.properties) {
    if (EqualsIgnoreCase(key, "external") && EqualsIgnoreCase(value, "true")) table.external = true;
  }
  statement.states_format =
      seen.contains("stored") || seen.contains("using") || seen.contains("row");
  if (lexer.At("AS")) {
    if (statement.like || !table.definition.columns.empty())
      return lexer.Reject("a table that is made AS a query takes its columns from that alone");
    lexer.Accept("AS");
    if (!query::AtQuery(lexer)) return lexer.Expected("a query");
    SKEP_ASSIGN(statement.query, query::ParseQuery(lexer));
  }
  if (statement.like || statement.query) return statement;
  if (table.definition.columns.empty() && !after_name.At("("))
    return after_name.Expected("the columns in parentheses, LIKE, or AS and a query");
  if (const auto valid = Validate(table.definition); !valid) {
    return name.Reject(valid.error().message, valid.error().hint);
  }
  return statement;
}

}  // namespace skep
