#include "skep/sql/execute/spelling.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/catalog/hive_names.h"
#include "skep/schema/lexer.h"
#include "skep/sql/clauses.h"

namespace skep {
namespace {

std::string Listed(const std::vector<std::string>& items) {
  return "(\n  " + Join(items, ",\n  ") + ")";
}

std::string SpellFields(const std::vector<Field>& fields) {
  std::vector<std::string> items;
  items.reserve(fields.size());
  for (const Field& field : fields) {
    items.push_back(QuoteIdentifier(field.name) + " " + ToString(field.type) +
                    (field.comment.empty() ? "" : " COMMENT " + HiveString(field.comment)));
  }
  return Listed(items);
}

std::string SpellProperties(const Properties& properties) {
  std::vector<std::string> items;
  for (const auto& [key, value] : properties)
    items.push_back(HiveString(key) + "=" + HiveString(value));
  return Listed(items);
}

}  // namespace

std::string SpellCreateTable(const CatalogTable& table) {
  TableDefinition definition = table.definition;
  EraseCatalogProperties(definition.properties);
  std::string text = fmt::format("CREATE {}TABLE {} {}", table.external ? "EXTERNAL " : "",
                                 table.name.ToString(), SpellFields(definition.columns));
  if (!definition.partition_keys.empty())
    text += "\nPARTITIONED BY " + SpellFields(definition.partition_keys);
  if (definition.buckets > 0) {
    std::ranges::transform(definition.bucket_columns, definition.bucket_columns.begin(),
                           QuoteIdentifier);
    text += fmt::format("\nCLUSTERED BY ({})", Join(definition.bucket_columns, ", "));
    if (!definition.sort_columns.empty())
      text += fmt::format(" SORTED BY ({})", ToString(definition.sort_columns));
    text += fmt::format(" INTO {} BUCKETS", definition.buckets);
  }
  const bool is_text = definition.format == FileFormat::kText;
  if (is_text && !definition.serde_properties.empty()) {
    text += "\nROW FORMAT SERDE " + HiveString(ClassesOf(definition.format).serde);
    text += "\nWITH SERDEPROPERTIES " + SpellProperties(definition.serde_properties);
  }
  text +=
      fmt::format("\nSTORED AS {}\nLOCATION {}", is_text ? "textfile" : ToString(definition.format),
                  HiveString(table.location));
  if (!definition.properties.empty())
    text += "\nTBLPROPERTIES " + SpellProperties(definition.properties);
  return text;
}

std::string SpellCreateView(const CatalogTable& view) {
  std::vector<std::string> columns;
  columns.reserve(view.definition.columns.size());
  for (const Field& column : view.definition.columns) {
    columns.push_back(QuoteIdentifier(column.name) +
                      (column.comment.empty() ? "" : " COMMENT " + HiveString(column.comment)));
  }
  std::string text = "CREATE VIEW " + view.name.ToString();
  if (!columns.empty()) text += " " + Listed(columns);
  if (!view.definition.properties.empty())
    text += "\nTBLPROPERTIES " + SpellProperties(view.definition.properties);
  return text + "\nAS " + view.view->text;
}

}  // namespace skep
