#include "skep/merge/sort/row_format.h"

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/conventions.h"

namespace skep::sorting {
namespace {

bool IsBytes(TypeKind kind) {
  using enum TypeKind;
  return kind == kString || kind == kVarchar || kind == kChar || kind == kBinary;
}

}  // namespace

Result<std::vector<KeyColumn>> FindKeyColumns(std::span<const std::string> stored,
                                              const TableDefinition& table, const RowOrder& order,
                                              const std::string& path) {
  const auto is_numbered = [](const std::string& name) { return name.starts_with("_col"); };
  const bool by_position = IsReadByPosition(table) || (table.format == FileFormat::kOrc &&
                                                       std::ranges::all_of(stored, is_numbered));
  std::vector<KeyColumn> keys;
  for (const SortColumn& column : order) {
    const auto is_it = [&](const std::string& name) { return EqualsIgnoreCase(name, column.name); };
    const std::size_t named = std::ranges::find_if(stored, is_it) - stored.begin();
    const std::size_t declared =
        std::ranges::find_if(table.columns, is_it, &Field::name) - table.columns.begin();
    const bool is_declared = declared < table.columns.size();
    const std::size_t index = by_position && is_declared ? declared : named;
    if (index < stored.size()) {
      keys.push_back({index, column.descending});
      if (is_declared) keys.back().is_bytes = IsBytes(table.columns[declared].type.kind);
    } else if (!is_declared || declared < stored.size()) {
      return Fail(ErrorCode::kRefused,
                  fmt::format("{} has no column {} to sort by", path, Quote(column.name)));
    }
  }
  return keys;
}

Failure CannotSortBy(std::string_view column, const std::string& path) {
  return Fail(
      ErrorCode::kRefused,
      fmt::format("{} holds column {} in a type that skep cannot sort by", path, Quote(column)));
}

}  // namespace skep::sorting
