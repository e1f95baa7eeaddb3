#include "skep/query/translate/scope.h"

#include <algorithm>

#include "skep/base/text.h"

namespace skep::query {

Relation&& Relation::Enclose() && {
  sql = "(" + sql + ")";
  return std::move(*this);
}

std::string Relation::SelectList() const {
  std::string list;
  for (const Column& column : columns) list += (list.empty() ? "" : ", ") + column.value.sql;
  return list;
}

std::vector<Reach> Renamed(std::span<const Reach> reaches, std::span<const std::string> sources,
                           std::span<const Column> outputs) {
  std::vector<Reach> renamed;
  for (const Reach& reach : reaches) {
    Reach onward{.demand = reach.demand};
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (const auto key = reach.keys.find(sources[i]); key != reach.keys.end())
        onward.keys[outputs[i].value.sql] = key->second;
    }
    if (!onward.keys.empty()) renamed.push_back(std::move(onward));
  }
  return renamed;
}

bool IsOfTable(const Column& column, std::span<const std::string> names) {
  if (names.empty()) return !column.needs_table;
  return names.size() <= 2 && EqualsIgnoreCase(column.table.table, names.back()) &&
         (names.size() == 1 || EqualsIgnoreCase(column.table.database, names.front()));
}

Result<Match> FindColumn(std::span<const Column> columns, std::span<const std::string> names) {
  for (std::size_t parts = std::min<std::size_t>(names.size(), 3); parts > 0; --parts) {
    Match match{.fields = names.subspan(parts)};
    for (const Column& column : columns) {
      if (!EqualsIgnoreCase(column.name, names[parts - 1]) ||
          !IsOfTable(column, names.first(parts - 1)))
        continue;
      if (match.column != nullptr && match.column->value.sql != column.value.sql) {
        return Refuse("the name " + Quote(Join(names.first(parts), ".")) + " is ambiguous",
                      "put its table before it, or give the columns different names");
      }
      match.column = &column;
    }
    if (match.column != nullptr) return match;
  }
  return Match();
}

}  // namespace skep::query
