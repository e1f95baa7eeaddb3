#include "skep/format/text/dialect.h"

#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/schema/serde.h"

namespace skep {
namespace {

// Hive passes over the control characters that are common in text: tab, LF, FF, CR and escape.
constexpr std::string_view kSeparators =
    "\x01\x02\x03\x04\x05\x06\x07\x08\x0b\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a"
    "\x1c\x1d\x1e\x1f";
constexpr std::size_t kUsualLevels = 8;
constexpr std::size_t kExtendedLevels = 24;
constexpr std::string_view kAllLevels = "hive.serialization.extend.additional.nesting.levels";

using Setting = std::optional<std::string_view>;

bool IsTrue(Setting setting) { return EqualsIgnoreCase(setting.value_or(""), "true"); }

// A number from -128 to 127 is that byte. Of other text, Hive keeps the low byte of the first
// UTF-16 unit.
char ToByte(Setting setting, char otherwise) {
  const std::string_view text = setting.value_or("");
  if (text.empty()) return otherwise;
  const auto number = ParseInteger(text.substr(text.starts_with('+') ? 1 : 0));
  if (number && std::in_range<std::int8_t>(*number)) return static_cast<char>(*number);

  const auto byte = [&](std::size_t i) -> unsigned {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
  };
  if (byte(0) < 0xC0) return text[0];
  if (byte(0) < 0xE0) return static_cast<char>((byte(0) << 6U) | (byte(1) & 0x3FU));
  if (byte(0) < 0xF0) return static_cast<char>((byte(1) << 6U) | (byte(2) & 0x3FU));
  return static_cast<char>((((byte(1) & 0x3FU) << 2U) | ((byte(2) & 0x3FU) >> 4U)) - 0x40U);
}

Result<std::string> Separators(const TableDefinition& table) {
  std::string separators(kSeparators);
  if (IsTrue(FindSerdeSetting(table, kAllLevels))) {
    for (int byte = -128; byte < 0; ++byte) separators += static_cast<char>(byte);
  } else {
    const bool extended =
        IsTrue(FindSerdeSetting(table, "hive.serialization.extend.nesting.levels"));
    separators.resize(extended ? kExtendedLevels : kUsualLevels);
  }

  const Setting field = FindSerdeSetting(table, "field.delim");
  const Setting item = FindSerdeSetting(table, "collection.delim");
  const Setting item_before_hive_3 = FindSerdeSetting(table, "colelction.delim");
  if (item && item_before_hive_3 &&
      ToByte(item, separators[1]) != ToByte(item_before_hive_3, separators[1])) {
    return Fail(ErrorCode::kRefused,
                "the table's collection.delim and colelction.delim differ, so Hive 2 and Hive 3 "
                "would read different values",
                "give both the same value");
  }
  separators[0] =
      ToByte(field ? field : FindSerdeSetting(table, "serialization.format"), separators[0]);
  separators[1] = ToByte(item ? item : item_before_hive_3, separators[1]);
  separators[2] = ToByte(FindSerdeSetting(table, "mapkey.delim"), separators[2]);
  return separators;
}

Result<void> CheckShape(const Field& column, const Type& type, std::size_t level,
                        std::size_t levels) {
  if (!IsNested(type)) return {};
  if (type.kind == TypeKind::kMap && IsNested(type.children[0].type)) {
    return Fail(ErrorCode::kRefused,
                fmt::format("text cannot hold column {}, whose map has nested keys", column.name),
                "store the table as Parquet or ORC");
  }
  if (LevelBelow(type, level) > levels) {
    return Fail(ErrorCode::kRefused,
                fmt::format("column {} is nested too deeply for the table's {} delimiters",
                            column.name, levels),
                fmt::format("set the SerDe property '{}'='true'", kAllLevels));
  }
  for (const Field& child : type.children) {
    SKEP_TRY(CheckShape(column, child.type, LevelBelow(type, level), levels));
  }
  return {};
}

Result<std::int64_t> LineCount(const TableDefinition& table, std::string_view key) {
  const std::string_view text = FindSerdeSetting(table, key).value_or("0");
  if (const auto count = ParseInteger(text); count && *count >= 0) return *count;
  return Fail(ErrorCode::kRefused,
              fmt::format("the table's {} is {}, which is not a count", key, Quote(text)));
}

}  // namespace

Result<TextDialect> TextDialect::Of(const TableDefinition& table) {
  const std::string_view encoding =
      FindSerdeSetting(table, "serialization.encoding").value_or("UTF-8");
  if (!EqualsIgnoreCase(encoding, "UTF-8") && !EqualsIgnoreCase(encoding, "UTF8")) {
    return Fail(ErrorCode::kRefused,
                fmt::format("the table's serialization.encoding is {}, but skep's text tables "
                            "are in UTF-8",
                            Quote(encoding)));
  }
  const std::string_view line_end =
      FindSerdeSetting(table, "textinputformat.record.delimiter")
          .value_or(FindSerdeSetting(table, "line.delim").value_or("\n"));
  if (line_end != "\n" && line_end != "10") {
    return Fail(ErrorCode::kRefused,
                fmt::format("the table's rows end in {}, not in a line feed", Quote(line_end)));
  }

  TextDialect dialect;
  SKEP_ASSIGN(dialect.separators, Separators(table));
  for (const Field& column : table.columns) {
    SKEP_TRY(CheckShape(column, column.type, 1, dialect.separators.size()));
  }
  if (const Setting null = FindSerdeSetting(table, "serialization.null.format"))
    dialect.null = *null;
  if (const Setting escape = FindSerdeSetting(table, "escape.delim")) {
    dialect.escape = ToByte(escape, '\\');
    dialect.escapes_line_ends = IsTrue(FindSerdeSetting(table, "serialization.escape.crlf"));
  }
  dialect.last_field_takes_rest =
      IsTrue(FindSerdeSetting(table, "serialization.last.column.takes.rest"));
  dialect.has_time_formats = !FindSerdeSetting(table, "timestamp.formats").value_or("").empty();
  SKEP_ASSIGN(dialect.header_lines, LineCount(table, "skip.header.line.count"));
  SKEP_ASSIGN(dialect.footer_lines, LineCount(table, "skip.footer.line.count"));
  return dialect;
}

}  // namespace skep
