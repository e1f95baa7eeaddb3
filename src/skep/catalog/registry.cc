#include "skep/catalog/registry.h"

#include <ranges>

#include "skep/base/text.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

constexpr std::string_view kDataSuffix = ".skep-data";

}  // namespace

TableDefinition OwnFormat::AppliedTo(TableDefinition table) const {
  for (const FileFormat known : {FileFormat::kParquet, FileFormat::kOrc, FileFormat::kText}) {
    if (format != ToString(known)) continue;
    table.format = known;
    table.serde_properties = serde_properties;
  }
  return table;
}

std::string Registry::PartitionOf(std::string_view folder) const {
  std::string name;
  for (const std::string_view segment : Split(folder, '/') | std::views::take(depth()))
    name = JoinPath(name, segment);
  return name;
}

std::string DataRoot(std::string_view location) {
  return std::string(location).append(kDataSuffix);
}

std::string OwnerOfRelocated(std::string_view path) {
  for (std::string above(path); !above.empty(); above = ParentOf(above)) {
    if (above.ends_with(kDataSuffix) && !NameOf(above).contains('='))
      return above.substr(0, above.size() - kDataSuffix.size());
  }
  return {};
}

}  // namespace skep
