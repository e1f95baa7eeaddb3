#include "skep/schema/partition.h"

#include <charconv>
#include <iterator>

#include <fmt/format.h>

namespace skep {
namespace {

constexpr std::string_view kNullName = "__HIVE_DEFAULT_PARTITION__";

void AppendEscaped(std::string_view text, std::string& name) {
  constexpr std::string_view kSpecial = "\"#%'*/:=?\\{[]^\x7F";
  for (const char c : text) {
    const auto byte = static_cast<std::uint8_t>(c);
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    if (!is_plain && (byte < ' ' || kSpecial.contains(c))) {
      fmt::format_to(std::back_inserter(name), "%{:02X}", byte);
    } else {
      name += c;
    }
  }
}

// As in Hive, a percent sign without two hexadecimal digits stands for itself.
std::string Unescape(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    std::uint8_t byte = 0;
    const bool escaped =
        name.starts_with('%') && name.size() >= 3 &&
        std::from_chars(name.begin() + 1, name.begin() + 3, byte, 16).ptr == name.begin() + 3;
    text += escaped ? static_cast<char>(byte) : name.front();
    name.remove_prefix(escaped ? 3 : 1);
  }
  return text;
}

}  // namespace

std::string PartitionSegment(std::string_view key, const PartitionValue& value) {
  std::string name;
  AppendEscaped(key, name);
  name += '=';
  AppendEscaped(value && !value->empty() ? std::string_view(*value) : kNullName, name);
  return name;
}

std::string PartitionPath(std::span<const Field> keys, std::span<const PartitionValue> values) {
  Check(keys.size() == values.size(), "a partition has one value for each key");
  std::string path;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i > 0) path += '/';
    path += PartitionSegment(keys[i].name, values[i]);
  }
  return path;
}

std::optional<PartitionKeyValue> ParsePartitionSegment(std::string_view name) {
  const auto equals = name.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  PartitionKeyValue parsed{.key = Unescape(name.substr(0, equals))};
  const std::string_view value = name.substr(equals + 1);
  if (!value.empty() && value != kNullName) parsed.value = Unescape(value);
  return parsed;
}

}  // namespace skep
