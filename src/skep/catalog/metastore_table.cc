#include "skep/catalog/metastore_table.h"

#include <ranges>

#include "skep/base/text.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

// Renaming a table replaces its old path wherever that occurs in a partition's location. No table's
// name begins with a plus, so none can be a prefix of this.
constexpr std::string_view kDataName = "+skep-data";

}  // namespace

TableDefinition OwnFormat::AppliedTo(TableDefinition table) const {
  if (const auto known = FileFormatNamed(format)) {
    table.format = *known;
    table.serde_properties = serde_properties;
  }
  return table;
}

std::string MetastoreTable::PartitionOf(std::string_view folder) const {
  std::string name;
  for (const std::string_view segment : Split(folder, '/') | std::views::take(depth()))
    name = JoinPath(name, segment);
  return name;
}

Result<void> MetastoreTable::SetStatistics(
    const std::map<std::string, Statistics>& /*statistics*/) {
  return Fail(ErrorCode::kRefused, "this catalog keeps no statistics");
}

Result<std::set<std::string>> MetastoreTable::AllLocations() {
  SKEP_ASSIGN(const auto names, ListNames());
  SKEP_ASSIGN(const RegisteredPartitions registered, Find(names));
  std::set<std::string> locations;
  for (const auto& [name, partition] : registered) locations.insert(partition.location);
  return locations;
}

std::string DataRoot(std::string_view location) {
  return JoinPath(JoinPath(ParentOf(location), kDataName), NameOf(location));
}

std::string OwnerOfRelocated(std::string_view path) {
  for (std::string above(path); !above.empty(); above = ParentOf(above)) {
    const std::string parent = ParentOf(above);
    if (NameOf(parent) == kDataName) return JoinPath(ParentOf(parent), NameOf(above));
  }
  return {};
}

}  // namespace skep
