#include "skep/sql/execute/descriptions.h"

namespace skep {
namespace {

std::vector<SpelledTable::Column> SpellEach(const std::vector<Field>& fields) {
  std::vector<SpelledTable::Column> columns;
  columns.reserve(fields.size());
  for (const Field& field : fields)
    columns.emplace_back(field.name, ToString(field.type), field.comment);
  return columns;
}

// Spark's schema has spellings of its own, such as "long".
SpelledTable WithUsualTypes(SpelledTable spelled) {
  for (auto* columns : {&spelled.columns, &spelled.partition_keys}) {
    for (SpelledTable::Column& column : *columns) {
      if (const auto type = ParseType(column.type)) column.type = ToString(*type);
    }
  }
  return spelled;
}

SpelledTable SpellAny(const CatalogTable& table) {
  const TableDefinition& definition = table.definition;
  if (table.view ? definition.columns.empty() : !table.obstacle.empty())
    return WithUsualTypes(table.spelled);
  return {.columns = SpellEach(definition.columns),
          .partition_keys = SpellEach(definition.partition_keys),
          .format = std::string(ToString(definition.format))};
}

}  // namespace

ResultRows DescribeStored(const CatalogTable& table, bool with_details) {
  const SpelledTable spelled = SpellAny(table);
  ResultRows listing{.columns = {"col_name", "data_type", "comment"}};
  const auto add = [&](const std::vector<SpelledTable::Column>& columns) {
    for (const auto& [name, type, comment] : columns) listing.rows.push_back({name, type, comment});
  };
  const auto say = [&](const char* what, const std::string& value) {
    listing.rows.push_back({what, value, ""});
  };
  add(spelled.columns);
  add(spelled.partition_keys);
  if (!spelled.partition_keys.empty()) say("# Partition Information", "");
  add(spelled.partition_keys);
  if (!with_details) return listing;
  say("# Detailed Table Information", "");
  say("Name", table.name.ToString());
  if (table.view) {
    say("Type", "VIEW");
    say("View Text", table.view->text);
    say("View Database", table.view->database);
  } else {
    say("Type", table.external ? "EXTERNAL" : "MANAGED");
    say("Format", spelled.format);
    say("Location", table.location);
  }
  const std::string& obstacle = table.view ? table.view->obstacle : table.obstacle;
  if (!obstacle.empty())
    say(table.has_plain_files ? "Not written by skep" : "Closed to skep", obstacle);
  for (const auto& [key, value] : table.definition.properties)
    listing.rows.push_back({"Property", key, value});
  return listing;
}

ResultRows ListColumns(const CatalogTable& table) {
  const SpelledTable spelled = SpellAny(table);
  ResultRows listing{.columns = {"col_name"}};
  for (const auto* columns : {&spelled.columns, &spelled.partition_keys}) {
    for (const auto& column : *columns) listing.rows.push_back({column.name});
  }
  return listing;
}

ResultRows ListProperties(const CatalogTable& table, const std::string& key) {
  ResultRows listing{.columns = {"key", "value"}};
  for (const auto& [name, value] : table.definition.properties) {
    if (key.empty() || name == key) listing.rows.push_back({name, value});
  }
  return listing;
}

}  // namespace skep
