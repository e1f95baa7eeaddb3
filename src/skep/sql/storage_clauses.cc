#include "skep/sql/storage_clauses.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/catalog/hive_names.h"
#include "skep/sql/clauses.h"

namespace skep {
namespace {

using enum FileFormat;

struct NamedFormat {
  std::string_view name;
  FileFormat format;
};

constexpr auto kFormatNames = std::to_array<NamedFormat>({
    {"parquet", kParquet},
    {"parquetfile", kParquet},
    {"orc", kOrc},
    {"orcfile", kOrc},
    {"text", kText},
    {"textfile", kText},
});

constexpr auto kSerDes = std::to_array<NamedFormat>({
    {ClassesOf(kParquet).serde, kParquet},
    {ClassesOf(kOrc).serde, kOrc},
    {ClassesOf(kText).serde, kText},
});

constexpr auto kInputFormats = std::to_array<NamedFormat>({
    {ClassesOf(kParquet).input, kParquet},
    {ClassesOf(kOrc).input, kOrc},
    {ClassesOf(kText).input, kText},
});

constexpr auto kOutputFormats = std::to_array<NamedFormat>({
    {ClassesOf(kParquet).output, kParquet},
    {ClassesOf(kOrc).output, kOrc},
    {ClassesOf(kText).output, kText},
    {"org.apache.hadoop.hive.ql.io.IgnoreKeyTextOutputFormat", kText},
});

struct Delimiter {
  std::string_view phrase;    // In ROW FORMAT DELIMITED.
  std::string_view option;    // In the OPTIONS of USING hive.
  std::string_view property;  // Of the SerDe.
};

constexpr auto kDelimiters = std::to_array<Delimiter>({
    {"FIELDS TERMINATED BY", "fielddelim", "field.delim"},
    {"ESCAPED BY", "escapedelim", "escape.delim"},
    {"COLLECTION ITEMS TERMINATED BY", "collectiondelim", "collection.delim"},
    {"MAP KEYS TERMINATED BY", "mapkeydelim", "mapkey.delim"},
    {"LINES TERMINATED BY", "linedelim", "line.delim"},
    {"NULL DEFINED AS", "serialization.null.format", "serialization.null.format"},
});

// The values of an option by which USING hive names its format; none for any other option.
std::span<const NamedFormat> FormatsOfOption(std::string_view option) {
  if (option == "fileformat") return kFormatNames;
  if (option == "serde") return kSerDes;
  if (option == "inputformat") return kInputFormats;
  if (option == "outputformat") return kOutputFormats;
  return {};
}

Result<FileFormat> FindFormat(std::span<const NamedFormat> known, std::string_view name,
                              std::string_view noun, const Lexer& at) {
  for (const NamedFormat& candidate : known) {
    if (EqualsIgnoreCase(candidate.name, name)) return candidate.format;
  }
  return at.Reject(fmt::format("the {} {} is not supported", noun, Quote(name)),
                   "use STORED AS PARQUET, ORC or TEXTFILE");
}

Result<FileFormat> ParseFormatName(Lexer& lexer) {
  const Lexer start = lexer;
  SKEP_ASSIGN(std::string name, lexer.Identifier("a format"));
  while (lexer.Accept(".")) {
    SKEP_ASSIGN(const std::string part, lexer.Identifier("a format"));
    name += "." + part;
  }
  return FindFormat(kFormatNames, name, "format", start);
}

Result<FileFormat> ParseClass(Lexer& lexer, std::span<const NamedFormat> known,
                              std::string_view noun) {
  const Lexer start = lexer;
  SKEP_ASSIGN(const std::string name, lexer.String("a class name"));
  return FindFormat(known, name, noun, start);
}

}  // namespace

Result<void> StorageClauses::ParseRowFormat(Lexer& lexer) {
  if (lexer.Accept("DELIMITED")) {
    SKEP_TRY(ParseDelimiters(lexer));
  } else if (lexer.Accept("SERDE")) {
    serde_at_ = lexer;
    SKEP_ASSIGN(serde_format_, ParseClass(lexer, kSerDes, "SerDe"));
  } else {
    return lexer.Expected("DELIMITED or SERDE");
  }
  if (lexer.Accept("WITH SERDEPROPERTIES")) {
    SKEP_ASSIGN(Properties properties, ParseProperties(lexer));
    serde_properties_.merge(properties);
  }
  return {};
}

Result<void> StorageClauses::ParseDelimiters(Lexer& lexer) {
  while (true) {
    const Lexer start = lexer;
    const auto* delimiter = std::ranges::find_if(
        kDelimiters, [&](const Delimiter& candidate) { return lexer.Accept(candidate.phrase); });
    if (delimiter == kDelimiters.end()) return {};
    SKEP_ASSIGN(const std::string value, lexer.String("a delimiter"));
    if (delimiter->property == "line.delim" && value != "\n" && value != "10") {
      return start.Reject(R"(LINES TERMINATED BY can only be '\n', as in Hive)");
    }
    if (!serde_properties_.emplace(delimiter->property, value).second) {
      return start.Reject(fmt::format("{} is given twice", delimiter->phrase));
    }
    if (delimiter->property == "field.delim") serde_properties_["serialization.format"] = value;
  }
}

Result<void> StorageClauses::ParseStoredAs(Lexer& lexer) {
  if (has_using_) return lexer.Reject("a table has either USING or STORED AS, not both");
  if (!lexer.Accept("INPUTFORMAT")) {
    SKEP_ASSIGN(format_, ParseFormatName(lexer));
    return {};
  }
  SKEP_ASSIGN(format_, ParseClass(lexer, kInputFormats, "input format"));
  SKEP_TRY(lexer.Expect("OUTPUTFORMAT"));
  const Lexer start = lexer;
  SKEP_ASSIGN(const FileFormat output, ParseClass(lexer, kOutputFormats, "output format"));
  if (output == format_) return {};
  return start.Reject(fmt::format("OUTPUTFORMAT writes {}, but INPUTFORMAT reads {}",
                                  ToString(output), ToString(*format_)));
}

Result<void> StorageClauses::ParseUsing(Lexer& lexer) {
  if (format_) return lexer.Reject("a table has either USING or STORED AS, not both");
  has_using_ = true;
  if (lexer.Accept("hive")) return {};
  SKEP_ASSIGN(format_, ParseFormatName(lexer));
  return {};
}

Result<void> StorageClauses::ParseOptions(Lexer& lexer) {
  options_at_ = lexer;
  SKEP_ASSIGN(options_, ParseProperties(lexer));
  return {};
}

Result<void> StorageClauses::ApplyOptions(CatalogTable& table) const {
  TableDefinition& definition = table.definition;
  for (const auto& [key, value] : options_) {
    const std::string option = ToLower(key);
    const auto* delimiter = std::ranges::find(kDelimiters, option, &Delimiter::option);
    if (option == "path") {
      if (value.empty() || value.contains('\0')) return options_at_->Reject("path is no location");
      if (!table.location.empty() && table.location != value) {
        return options_at_->Reject("the option path and LOCATION differ", "keep one of them");
      }
      table.location = value;
    } else if (option == "compression" && definition.format != kText) {
      definition.properties[CodecProperty(definition.format)] = value;
    } else if (delimiter != kDelimiters.end()) {
      definition.serde_properties[std::string(delimiter->property)] = value;
    } else if (FormatsOfOption(option).empty()) {
      definition.serde_properties[key] = value;
    }
  }
  return {};
}

Result<void> StorageClauses::ApplyTo(CatalogTable& table) const {
  std::optional<FileFormat> format = format_;
  for (const auto& [key, value] : options_) {
    const auto known = FormatsOfOption(ToLower(key));
    if (known.empty()) continue;
    SKEP_ASSIGN(const FileFormat named, FindFormat(known, value, "format", *options_at_));
    if (format && format != named) return options_at_->Reject("the table has two formats");
    format = named;
  }
  table.definition.format = format.value_or(kText);
  if (serde_format_ && serde_format_ != table.definition.format) {
    return serde_at_->Reject(
        fmt::format("this SerDe is for {}, but the table is stored as {}", ToString(*serde_format_),
                    ToString(table.definition.format)),
        "STORED AS alone chooses the right SerDe");
  }
  table.definition.serde_properties = serde_properties_;
  SKEP_TRY(ApplyOptions(table));
  // As in Spark.
  if (has_using_ && !table.location.empty()) table.external = true;
  return {};
}

}  // namespace skep
