#include "skep/compact/overlaps.h"

#include <algorithm>
#include <vector>

#include "skep/base/text.h"
#include "skep/schema/partition.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

using Reasons = std::map<std::string, std::string>;

void JudgeTwins(std::span<const TablePlace* const> twins, Reasons& reasons) {
  const TablePlace& first = *twins.front();
  for (const TablePlace* twin : twins.subspan(1)) {
    if (twin->table == first.table) continue;
    reasons.emplace(twin->table, "it has the location of " + first.table);
    if (twin->reading != first.reading) {
      reasons.emplace(first.table, "it has the location of " + twin->table +
                                       (twin->reading.empty() ? ", which must not be merged"
                                                              : ", which reads files differently"));
    }
  }
}

void JudgeNested(const TablePlace& outer, const TablePlace& inner, Reasons& reasons) {
  const std::string below = inner.location.substr(outer.location.size() + 1);
  const bool is_partition =
      outer.is_partitioned && ParsePartitionSegment(Split(below, '/').front());
  if (is_partition) reasons.emplace(inner.table, "it lies in a partition of " + outer.table);
  if (is_partition ? inner.reading != outer.reading : !outer.is_partitioned)
    reasons.emplace(outer.table, "the table " + inner.table + " lies inside it");
}

}  // namespace

Reasons FindOverlaps(std::span<const TablePlace> places) {
  std::map<std::string, std::vector<const TablePlace*>> by_location;
  for (const TablePlace& place : places) {
    if (!place.location.empty()) by_location[place.location].push_back(&place);
  }
  Reasons reasons;
  for (const auto& [location, twins] : by_location) {
    JudgeTwins(twins, reasons);
    for (std::string above = ParentOf(location); !above.empty(); above = ParentOf(above)) {
      const auto outer = by_location.find(above);
      if (outer == by_location.end()) continue;
      for (const TablePlace* inner : twins) JudgeNested(*outer->second.front(), *inner, reasons);
    }
  }
  return reasons;
}

}  // namespace skep
