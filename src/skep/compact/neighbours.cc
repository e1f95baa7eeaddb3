#include "skep/compact/neighbours.h"

#include "skep/base/thread_pool.h"
#include "skep/catalog/catalog.h"
#include "skep/schema/buckets.h"
#include "skep/schema/serde.h"
#include "skep/table/kinds.h"

namespace skep {

std::string ReadingOf(const TableDefinition& definition) {
  const Bucketing buckets = Bucketing::Of(definition);
  const auto skipped = [&](std::string_view key) {
    return std::string(FindSerdeSetting(definition, key).value_or(""));
  };
  return ToJson({.format = definition.format,
                 .serde_properties =
                     IsColumnar(definition.format) ? Properties() : definition.serde_properties,
                 .properties = {{"spark", buckets.is_sparks ? "true" : ""},
                                {"header", skipped("skip.header.line.count")},
                                {"footer", skipped("skip.footer.line.count")}},
                 .buckets = buckets.count,
                 .sort_columns = buckets.order});
}

Result<std::vector<TablePlace>> ListNeighbours(const Context& context, const TableScope& scope,
                                               const std::set<std::string>& known) {
  constexpr int kCallsAtOnce = 4;
  SKEP_ASSIGN(const auto catalog, context.OpenCatalog());
  SKEP_ASSIGN(const auto databases, catalog->ListDatabases());
  std::vector<TableName> names;
  for (const std::string& database : databases) {
    const auto tables = catalog->ListTables(database);
    if (!tables && tables.error().IsOutage()) return Failure(tables.error());
    for (const std::string& table : tables.value_or(std::vector<std::string>())) {
      if (TableName name{database, table}; !known.contains(name.ToString()))
        names.push_back(std::move(name));
    }
  }
  std::vector<TablePlace> places(names.size());
  const auto find = [&](std::size_t i) -> Result<void> {
    SKEP_TRY(context.CheckStop());
    SKEP_ASSIGN(const auto own, context.OpenCatalog());
    const auto table = own->GetTable(names[i]);
    if (!table) return table.error().IsOutage() ? Failure(table.error()) : Result<void>();
    places[i] = {.table = names[i].ToString(),
                 .location = table->location,
                 .is_partitioned = !table->definition.partition_keys.empty()};
    if ((table->obstacle.empty() || table->has_plain_files) &&
        CheckPlainDefinition({.definition = table->definition}, Buckets::kKept) &&
        !MatchesAny(scope.exclude, places[i].table))
      places[i].reading = ReadingOf(table->definition);
    return {};
  };
  SKEP_TRY(ParallelFor(names.size(), context.PoolThreads() == 0 ? 1 : kCallsAtOnce, find));
  return places;
}

}  // namespace skep
