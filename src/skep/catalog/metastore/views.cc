#include "skep/catalog/metastore/views.h"

#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/catalog/fixed_settings.h"
#include "skep/catalog/metastore/definitions.h"
#include "skep/catalog/metastore/idl.h"
#include "skep/catalog/metastore/spark_schema.h"

namespace skep::metastore {
namespace {

constexpr const char* kSparkCatalog = "spark_catalog";
constexpr const char* kCatalogKey = "view.catalogAndNamespace.part.0";
constexpr const char* kDatabaseKey = "view.catalogAndNamespace.part.1";
constexpr const char* kOldDatabaseKey = "view.default.database";  // Before Spark 3.
constexpr const char* kModeKey = "view.schemaMode";
constexpr std::string_view kSettingPrefix = "view.sqlConfig.";
constexpr const char* kAnsiKey = "view.sqlConfig.spark.sql.ansi.enabled";
constexpr const char* kZoneKey = "view.sqlConfig.spark.sql.session.timeZone";

std::string QueryColumnKey(std::size_t index) {
  return fmt::format("view.query.out.col.{}", index);
}

// Spark notes all of a session's settings. Most change only how a query runs.
bool ChangesMeaning(std::string_view key, const std::string& value) {
  const std::string name = ToLower(key);
  // A view keeps the first. The others are about writing, or about files and not about its query.
  if (name == "spark.sql.ansi.enabled" || name == "spark.sql.storeassignmentpolicy" ||
      name.starts_with("spark.sql.parquet.") || name.contains("rebasemode") ||
      name.starts_with("hive."))
    return false;
  const auto fixed = FixedValueOf(name);
  return fixed && !EqualsIgnoreCase(*fixed, value);
}

std::string ObstacleOfView(const Properties& parameters) {
  if (parameters.contains("presto_view")) return "its text is in the SQL of Trino or Presto";
  if (const std::string catalog = Lookup(parameters, kCatalogKey);
      !catalog.empty() && catalog != kSparkCatalog)
    return "its tables are those of Spark's catalog " + Quote(catalog);
  if (Lookup(parameters, kModeKey) == "TYPE EVOLUTION")
    return "it was made WITH SCHEMA TYPE EVOLUTION";
  for (const auto& [key, value] : parameters) {
    if (key.starts_with(kSettingPrefix) && ChangesMeaning(key.substr(kSettingPrefix.size()), value))
      return fmt::format("it was made under {}={}", key.substr(kSettingPrefix.size()), value);
  }
  return {};
}

// Spark takes a view without the setting by the default of whoever made it.
bool IsAnsi(const Properties& parameters) {
  if (parameters.contains(kAnsiKey)) return EqualsIgnoreCase(parameters.at(kAnsiKey), "true");
  return Lookup(parameters, "spark.sql.create.version").starts_with("4.");
}

}  // namespace

void ReadView(const Struct& stored, CatalogTable& view) {
  Properties parameters = std::move(view.definition.properties);
  ViewDefinition definition{.text = TextAt(stored, table::kExpandedText),
                            .database = view.name.database,
                            .ansi = IsAnsi(parameters),
                            .timezone = Lookup(parameters, kZoneKey),
                            .obstacle = ObstacleOfView(parameters)};
  if (definition.text.empty()) definition.text = TextAt(stored, table::kOriginalText);
  for (const char* key : {kOldDatabaseKey, kDatabaseKey}) {
    if (parameters.contains(key)) definition.database = ToLower(parameters.at(key));
  }
  std::vector<Field> columns;
  if (Lookup(parameters, kModeKey) != "EVOLUTION") {
    for (std::size_t i = 0; parameters.contains(QueryColumnKey(i)); ++i)
      definition.query_columns.push_back(parameters.at(QueryColumnKey(i)));
    auto spelled = view.spelled.columns;
    spelled.append_range(view.spelled.partition_keys);
    auto read = ReadColumns(spelled);
    if (!read) definition.obstacle = read.error().message;
    columns = std::move(read).value_or(columns);
  }
  std::erase_if(parameters, [](const auto& entry) {
    return entry.first.starts_with("view.") || entry.first.starts_with("spark.sql.");
  });
  SpelledTable spelled = std::move(view.spelled);
  view = MakeView(std::move(view.name), std::move(columns), std::move(definition));
  view.definition.properties = std::move(parameters);
  view.spelled = std::move(spelled);
}

void WriteView(const CatalogTable& view, Struct& stored) {
  const ViewDefinition& definition = *view.view;
  Properties parameters = view.definition.properties;
  parameters["view.catalogAndNamespace.numParts"] = "2";
  parameters[kCatalogKey] = kSparkCatalog;
  parameters[kDatabaseKey] = definition.database;
  parameters[kOldDatabaseKey] = definition.database;
  if (!definition.query_columns.empty())
    parameters["view.query.out.numCols"] = std::to_string(definition.query_columns.size());
  for (std::size_t i = 0; i < definition.query_columns.size(); ++i)
    parameters[QueryColumnKey(i)] = definition.query_columns[i];
  if (definition.ansi) parameters[kAnsiKey] = *definition.ansi ? "true" : "false";
  if (!definition.timezone.empty()) parameters[kZoneKey] = definition.timezone;
  SetSparkSchema(parameters, view.definition.columns);

  Struct& described = StructIn(stored, table::kDescriptor);
  described.Set(descriptor::kColumns, ListOf(ComposeColumns(view.definition.columns)));
  stored.Set(table::kKeys, ListOf(std::vector<Struct>()));
  stored.Set(table::kParameters, MapOf(parameters));
  stored.Set(table::kOriginalText, {definition.text});
  stored.Set(table::kExpandedText, {definition.text});
  stored.Set(table::kType, {std::string(kViewType)});
}

}  // namespace skep::metastore
