#include "skep/query/reading.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "skep/query/engine/table_scan.h"
#include "skep/table/conventions.h"
#include "skep/table/kinds.h"
#include "skep/table/settings.h"

namespace skep::query {
namespace {

// The indexes of the partitions that meet the condition.
Result<std::vector<std::optional<std::string>>> Meeting(Engine& engine, const std::string& keys,
                                                        const Demand::Condition& condition) {
  std::string columns;
  for (const auto& [column, key] : condition.keys)
    columns += fmt::format(", #{} AS {}", key + 2, column);
  return engine.Texts(fmt::format("SELECT place FROM (SELECT #1 AS place{} FROM {}()) WHERE {}",
                                  columns, keys, condition.sql));
}

// The partitions whose rows no use needs. DuckDB judges them by the query's own conditions, which
// the query keeps.
Result<std::set<std::string>> FindNeedless(const Context& context, Translator& query,
                                           std::size_t index, const ValueOptions& values) {
  std::vector<const Demand*> demands;
  for (const Demand& demand : query.demands) {
    if (demand.table != index || demand.is_withdrawn) continue;
    if (demand.conditions.empty()) return {};
    demands.push_back(&demand);
  }
  const Table& table = query.tables[index].source.table;
  SKEP_ASSIGN(const auto names, ListPartitionNames(*context.store, table));
  const std::string keys =
      query.engine->Add(std::make_shared<Scan>(ScanKeys(table, names, values)));
  std::set<std::string> needless(names.begin(), names.end());
  for (const Demand* demand : demands) {
    std::vector<int> conditions_met(names.size());
    int conditions = 0;
    for (const Demand::Condition& condition : demand->conditions) {
      // It fails if a value does not cast, perhaps only in a partition that another rules out.
      const auto meeting = Meeting(*query.engine, keys, condition);
      if (!meeting) continue;
      ++conditions;
      for (const auto& place : *meeting) ++conditions_met.at(std::stoul(*place));
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (conditions_met[i] == conditions) needless.erase(names[i]);
    }
  }
  return needless;
}

Result<Scan> ListTable(const Context& context, Translator& query, std::size_t index) {
  const auto& [table, timezone] = query.tables[index].source;
  SKEP_ASSIGN(const auto sample, SampleDirectories(*context.store, table.location));
  SKEP_TRY(CheckFilesAreRows(*context.store, table.location, sample));
  SKEP_ASSIGN(const TableSettings settings, LoadSettings(context, table));
  const bool has_own_zone = query.rules.timezone.empty() && !timezone.empty();
  const ScanRules rules{
      .values = {.timezone = has_own_zone ? timezone : query.zones.front().choice(),
                 .truncate_times = query.rules.truncate_times},
      .zoneless = ZonelessTimesOf(table, settings),
      .exact = query.rules.exact};
  SKEP_ASSIGN(const auto names, FindNeedless(context, query, index, rules.values));
  std::set<std::vector<PartitionValue>> needless;
  for (const std::string& name : names)
    needless.insert(ValuesOf(name, table.definition.partition_keys.size()));
  WarnIfUnfinished(context, table);
  // A partition that has come since is read, so the listing is still that of one moment.
  SKEP_ASSIGN(auto partitions, ListSnapshot(context, table, [&](auto values) {
                return !needless.contains({values.begin(), values.end()});
              }));
  return ScanTable(context, table, std::move(partitions), rules);
}

}  // namespace

Result<void> ListTables(const Context& context, Translator& query) {
  for (std::size_t i = 0; i < query.tables.size(); ++i) {
    SKEP_ASSIGN(*query.tables[i].scan, ListTable(context, query, i));
  }
  return {};
}

}  // namespace skep::query
