#include "skep/schema/serde.h"

#include <array>
#include <string>
#include <utility>

#include "skep/base/text.h"

namespace skep {

std::optional<LineSyntax> SyntaxNamed(std::string_view serde) {
  using enum LineSyntax;
  constexpr auto kSyntaxes = std::to_array<std::pair<std::string_view, LineSyntax>>({
      {"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", kDelimited},
      {"org.apache.hive.hcatalog.data.JsonSerDe", kHiveJson},
      {"org.apache.hadoop.hive.serde2.JsonSerDe", kHiveJson},
      {"org.openx.data.jsonserde.JsonSerDe", kHiveJson},
      {"org.apache.hadoop.hive.serde2.OpenCSVSerde", kOpenCsv},
      {"json", kSparkJson},
      {"csv", kSparkCsv},
      {"text", kSparkText},
      {"org.apache.hadoop.hive.serde2.RegexSerDe", kUnread},
      {"org.apache.hadoop.hive.contrib.serde2.RegexSerDe", kUnread},
      {"org.apache.hadoop.hive.serde2.MultiDelimitSerDe", kUnread},
      {"org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe", kUnread},
      {"org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe", kUnread},
  });
  for (const auto& [name, syntax] : kSyntaxes) {
    if (name == serde) return syntax;
  }
  return std::nullopt;
}

LineSyntax SyntaxOf(const TableDefinition& table) {
  const auto serde = table.serde_properties.find(kSerdeKey);
  if (serde == table.serde_properties.end()) return LineSyntax::kDelimited;
  return SyntaxNamed(serde->second).value_or(LineSyntax::kUnread);
}

bool HasWrittenFormat(const TableDefinition& table) {
  return IsColumnar(table.format) ||
         (table.format == FileFormat::kText && SyntaxOf(table) == LineSyntax::kDelimited);
}

std::optional<std::string_view> FindSerdeSetting(const TableDefinition& table,
                                                 std::string_view key) {
  for (const Properties* properties : {&table.properties, &table.serde_properties}) {
    const auto found = properties->find(std::string(key));
    if (found != properties->end()) return found->second;
  }
  return std::nullopt;
}

std::optional<std::string_view> FindSparkOption(const TableDefinition& table,
                                                std::string_view key) {
  for (const auto& [name, value] : table.serde_properties) {
    if (EqualsIgnoreCase(name, key)) return value;
  }
  return std::nullopt;
}

}  // namespace skep
