#include "skep/catalog/catalog.h"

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

}  // namespace skep
