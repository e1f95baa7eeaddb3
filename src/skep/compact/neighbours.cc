#include "skep/compact/neighbours.h"

#include <ranges>
#include <utility>

#include "skep/base/thread_pool.h"
#include "skep/catalog/catalog.h"
#include "skep/schema/buckets.h"
#include "skep/schema/serde.h"
#include "skep/table/kinds.h"

namespace skep {
namespace {

TablePlace PlaceOf(std::string name, const CatalogTable& table, const TableScope& scope) {
  const bool may_merge = (table.obstacle.empty() || table.has_plain_files) &&
                         CheckPlainDefinition({.definition = table.definition}, Buckets::kKept) &&
                         !MatchesAny(scope.exclude, name);
  return {.table = std::move(name),
          .location = table.location,
          .is_partitioned = !table.definition.partition_keys.empty(),
          .reading = may_merge ? ReadingOf(table.definition) : ""};
}

}  // namespace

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
  constexpr int kDatabasesAtOnce = 8;
  SKEP_ASSIGN(const auto catalog, context.OpenCatalog());
  SKEP_ASSIGN(const auto databases, catalog->ListDatabases());
  std::vector<std::vector<TablePlace>> places(databases.size());
  const auto list = [&](std::size_t i) -> Result<void> {
    SKEP_ASSIGN(const auto own, context.OpenCatalog());
    const auto names = own->ListTables(databases[i]);
    if (!names) return names.error().IsOutage() ? Failure(names.error()) : Result<void>();
    for (const std::string& each : *names) {
      const TableName name{databases[i], each};
      if (known.contains(name.ToString())) continue;
      SKEP_TRY(context.CheckStop());
      const auto table = own->GetTable(name);
      if (!table && table.error().IsOutage()) return Failure(table.error());
      if (table) places[i].push_back(PlaceOf(name.ToString(), *table, scope));
    }
    return {};
  };
  SKEP_TRY(ParallelFor(databases.size(), context.PoolThreads() == 0 ? 1 : kDatabasesAtOnce, list));
  return places | std::views::join | std::ranges::to<std::vector>();
}

}  // namespace skep
