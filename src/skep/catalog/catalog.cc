#include "skep/catalog/catalog.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {

Result<std::string> ParseCatalogName(std::string_view text, std::string_view noun) {
  constexpr std::size_t kLongest = 128;
  std::string name = ToLower(text);
  if (name.empty() || name.size() > kLongest ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    return Fail(ErrorCode::kUsage, fmt::format("{} is not a valid {} name", Quote(text), noun),
                fmt::format("a name has 1 to {} letters, digits and underscores", kLongest));
  }
  return name;
}

Result<TableName> TableName::Parse(std::string_view text, std::string_view default_database) {
  const auto dot = text.find('.');
  const bool qualified = dot != std::string_view::npos;
  TableName name;
  SKEP_ASSIGN(name.database,
              ParseCatalogName(qualified ? text.substr(0, dot) : default_database, "database"));
  SKEP_ASSIGN(name.table, ParseCatalogName(qualified ? text.substr(dot + 1) : text, "table"));
  return name;
}

std::optional<bool> TableChange::external() const {
  const auto found = properties.find("EXTERNAL");
  if (found == properties.end()) return std::nullopt;
  return EqualsIgnoreCase(found->second, "true");
}

Result<void> TableChange::ApplyTo(TableDefinition& definition) const {
  for (const Field& column : added_columns) {
    const auto is_it = [&](const Field& present) {
      return present.name == column.name && present.type == column.type;
    };
    if (std::ranges::none_of(definition.columns, is_it)) definition.columns.push_back(column);
  }
  for (const auto& [key, value] : properties) definition.properties[key] = value;
  return Validate(definition);
}

Result<std::vector<std::string>> Catalog::ListDatabases() {
  return Fail(ErrorCode::kRefused, address() + " cannot list its databases");
}

Result<void> Catalog::AlterTable(const TableName& name, const TableChange& /*change*/) {
  return Fail(ErrorCode::kRefused, address() + " cannot alter " + name.ToString());
}

Result<void> Catalog::ForgetTable(const TableName& name) {
  return Fail(ErrorCode::kRefused, address() + " cannot drop " + name.ToString());
}

}  // namespace skep
