#include "skep/format/text/line_format.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/text/format.h"
#include "skep/format/text/json_parser.h"
#include "skep/format/text/row_parser.h"

namespace skep {
namespace {

bool IsSparks(LineSyntax syntax) {
  return syntax == LineSyntax::kSparkJson || syntax == LineSyntax::kSparkCsv ||
         syntax == LineSyntax::kSparkText;
}

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(choices, [&](auto each) { return EqualsIgnoreCase(each, text); });
}

bool IsSet(const TableDefinition& table, std::string_view option) {
  return EqualsIgnoreCase(FindSparkOption(table, option).value_or(""), "true");
}

Failure Unsupported(std::string_view action, std::string_view key, std::string_view value) {
  return Fail(ErrorCode::kRefused,
              fmt::format("skep cannot {} a table that has {}={}", action, key, Quote(value)),
              "use the engine that made this table");
}

Result<LineFraming> FrameSparkLines(const TableDefinition& table, LineSyntax syntax) {
  for (const auto& [key, value] : table.serde_properties) {
    if ((IsOneOf(key, {"multiLine", "wholetext"}) && !IsOneOf(value, {"false"})) ||
        (IsOneOf(key, {"lineSep"})) ||
        (IsOneOf(key, {"encoding", "charset"}) &&
         !IsOneOf(value, {"UTF-8", "UTF8", "US-ASCII", "ISO-8859-1", "GBK", "GB2312"})))
      return Unsupported("find the rows of", key, value);
  }
  LineFraming framing{.skips_blank_lines = syntax != LineSyntax::kSparkText};
  if (syntax != LineSyntax::kSparkCsv) return framing;
  framing.header_lines = IsSet(table, "header") ? 1 : 0;
  if (const auto comment = FindSparkOption(table, "comment").value_or(""); !comment.empty())
    framing.comment = comment.front();
  return framing;
}

// An option that is not known may change a value.
Result<void> CheckSparkOptions(const TableDefinition& table) {
  for (const auto& [key, value] : table.serde_properties) {
    const bool is_harmless =
        IsOneOf(key, {kSerdeKey,
                      "serialization.format",
                      "path",
                      "compression",
                      "codec",
                      "extension",
                      "header",
                      "sep",
                      "delimiter",
                      "quote",
                      "escape",
                      "nullValue",
                      "comment",
                      "mode",
                      "inferSchema",
                      "samplingRatio",
                      "primitivesAsString",
                      "prefersDecimal",
                      "dropFieldIfAllNull",
                      "ignoreNullFields",
                      "quoteAll",
                      "escapeQuotes",
                      "maxRecordsPerFile",
                      "partitionOverwriteMode"}) ||
        (IsOneOf(key, {"encoding", "charset"}) && IsOneOf(value, {"UTF-8", "UTF8"})) ||
        (IsOneOf(key, {"enforceSchema"}) && IsOneOf(value, {"true"})) ||
        (IsOneOf(key, {"multiLine", "wholetext", "ignoreLeadingWhiteSpace",
                       "ignoreTrailingWhiteSpace"}) &&
         IsOneOf(value, {"false"}));
    if (!is_harmless) return Unsupported("read", key, value);
  }
  if (!std::ranges::contains(table.columns, "_corrupt_record", &Field::name)) return {};
  return Fail(ErrorCode::kRefused, "skep cannot read a table with the column _corrupt_record");
}

Result<char> OneByte(std::string_view key, std::optional<std::string_view> value, char otherwise) {
  if (!value) return otherwise;
  if (value->size() != 1 || value->front() == '\0') return Unsupported("read", key, *value);
  return value->front();
}

Result<CsvTableDialect> SparkCsvDialect(const TableDefinition& table) {
  const auto option = [&](std::string_view key) { return FindSparkOption(table, key); };
  CsvTableDialect dialect{
      .separator = std::string(option("sep").value_or(option("delimiter").value_or(","))),
      .null = std::string(option("nullValue").value_or("")),
      .needs_all_fields = !IsOneOf(option("mode").value_or("permissive"), {"permissive"})};
  if (dialect.separator == "\\t") dialect.separator = "\t";
  if (dialect.separator.empty() || dialect.separator.contains('\\'))
    return Unsupported("read", "sep", dialect.separator);
  SKEP_ASSIGN(dialect.quote, OneByte("quote", option("quote"), dialect.quote));
  SKEP_ASSIGN(dialect.escape, OneByte("escape", option("escape"), dialect.escape));
  return dialect;
}

Result<CsvTableDialect> OpenCsvDialect(const TableDefinition& table) {
  const auto byte = [&](std::string_view key, char otherwise) {
    // Only its first character counts.
    const auto value = FindSerdeSetting(table, key);
    const bool is_ascii = value && !value->empty() && (value->front() & 0x80) == 0;
    return OneByte(key, is_ascii ? value->substr(0, 1) : value, otherwise);
  };
  CsvTableDialect dialect;
  SKEP_ASSIGN(dialect.separator.front(), byte("separatorChar", ','));
  SKEP_ASSIGN(dialect.quote, byte("quoteChar", '"'));
  SKEP_ASSIGN(const char escape, byte("escapeChar", '"'));
  // It writes with that default, and reads with a backslash.
  if (escape != '"') dialect.escape = escape;
  return dialect;
}

Result<void> CheckJsonSerdeSettings(const TableDefinition& table) {
  for (const Properties* properties : {&table.properties, &table.serde_properties}) {
    for (const auto& [key, value] : *properties) {
      // Those of OpenX's SerDe.
      if (key.starts_with("mapping.") ||
          IsOneOf(key, {"case.insensitive", "dots.in.keys", "explicit.null"}))
        return Unsupported("read", key, value);
    }
  }
  // That one has the keys of maps in lower case.
  if (!table.serde_properties.at(kSerdeKey).contains("openx") ||
      !HasKind(table.columns, TypeKind::kMap))
    return {};
  return Fail(ErrorCode::kRefused, "skep cannot read maps as OpenX's JsonSerDe does",
              "use the engine that made this table");
}

}  // namespace

Result<LineFraming> LineFraming::Of(const TableDefinition& table) {
  if (const LineSyntax syntax = SyntaxOf(table); IsSparks(syntax))
    return FrameSparkLines(table, syntax);
  // Hadoop cuts lines before it decodes them, so what they hold does not matter.
  TableDefinition bare{.serde_properties = table.serde_properties, .properties = table.properties};
  bare.properties.erase("serialization.encoding");
  bare.serde_properties.erase("serialization.encoding");
  SKEP_ASSIGN(const TextDialect dialect, TextDialect::Of(bare));
  return LineFraming{.header_lines = dialect.header_lines, .footer_lines = dialect.footer_lines};
}

bool LineFraming::Skips(std::string_view line) const {
  const auto is_space = [](unsigned char byte) { return byte <= ' '; };
  return (skips_blank_lines && std::ranges::all_of(line, is_space)) ||
         (comment && line.starts_with(*comment));
}

Result<std::shared_ptr<const LineFormat>> LineFormat::Of(const TableDefinition& table,
                                                         const TimeZone& zone) {
  auto format = std::make_shared<LineFormat>();
  format->syntax_ = table.columns.empty() ? LineSyntax::kSparkText : SyntaxOf(table);
  format->row_ = {.kind = TypeKind::kStruct, .children = table.columns};
  if (table.columns.empty()) format->row_.children = {{.name = std::string(kLineColumn)}};
  SKEP_ASSIGN(format->framing_, LineFraming::Of(table));
  SKEP_ASSIGN(format->times_,
              TimeParser::Make({.timezone = zone.choice(), .truncate_times = true}));
  SKEP_TRY(format->ReadSettings(table));
  return format;
}

Result<void> LineFormat::ReadSettings(const TableDefinition& table) {
  if (IsSparks(SyntaxOf(table))) {
    SKEP_TRY(CheckSparkOptions(table));
  } else {
    TableDefinition separated = table;
    if (syntax_ != LineSyntax::kDelimited) separated.columns.clear();
    SKEP_ASSIGN(delimited_, TextDialect::Of(separated));
    if (delimited_.has_time_formats && HasKind(table.columns, TypeKind::kTimestamp))
      return Fail(ErrorCode::kRefused, "skep cannot read a text table that has timestamp.formats");
  }
  switch (syntax_) {
    case LineSyntax::kHiveJson:
      return CheckJsonSerdeSettings(table);
    case LineSyntax::kOpenCsv:
      for (Field& column : row_.children) column.type = {};
      [[fallthrough]];
    case LineSyntax::kSparkCsv: {
      SKEP_ASSIGN(csv_, IsSparks(syntax_) ? SparkCsvDialect(table) : OpenCsvDialect(table));
      return {};
    }
    case LineSyntax::kSparkText:
      // No line holds a line feed, so none is split, and none is NULL.
      delimited_ = {.separators = "\n", .null = "\n"};
      return {};
    case LineSyntax::kUnread:
      return Fail(ErrorCode::kRefused,
                  "skep cannot read rows as " + table.serde_properties.at(kSerdeKey) + " does",
                  "use the engine that made this table");
    default:
      return {};
  }
}

bool LineFormat::MayContinue(std::string_view line) const {
  const bool is_open_csv = syntax_ == LineSyntax::kOpenCsv;
  if (!is_open_csv && syntax_ != LineSyntax::kDelimited) return false;
  const std::optional<char> escape = is_open_csv ? csv_.escape : delimited_.escape;
  bool is_escaped = false;
  bool is_quoted = false;
  for (const char byte : line) {
    is_quoted ^= byte == csv_.quote && !is_escaped;
    is_escaped = byte == escape && !is_escaped;
  }
  const bool may_be_csv = is_open_csv || delimited_.separators.find_first_of(",;") == 0;
  return (is_escaped && !is_open_csv) || (is_quoted && may_be_csv);
}

std::unique_ptr<LineParser> LineFormat::NewParser(bool wants_nanoseconds) const {
  switch (syntax_) {
    case LineSyntax::kHiveJson:
      return MakeJsonLineParser(JsonTableKind::kHive, row_, times_, wants_nanoseconds);
    case LineSyntax::kSparkJson:
      return MakeJsonLineParser(JsonTableKind::kSpark, row_, times_, wants_nanoseconds);
    case LineSyntax::kOpenCsv:
      return MakeOpenCsvParser(csv_, row_, times_);
    case LineSyntax::kSparkCsv:
      return MakeSparkCsvParser(csv_, row_, times_);
    default:
      return std::make_unique<TextRowParser>(row_, delimited_, times_, wants_nanoseconds);
  }
}

}  // namespace skep
