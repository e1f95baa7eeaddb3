#include "skep/sql/clauses.h"

#include <utility>
#include <vector>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

// Up to `most` dotted parts, after Spark's name for the catalog. The last one names a `noun`.
Result<std::vector<std::string>> ParseNameParts(Lexer& lexer, std::size_t most,
                                                std::string_view noun) {
  const Lexer start = lexer;
  std::vector<std::string> parts;
  do {
    // Hive 2 prints `db.table` within one pair of backticks.
    SKEP_ASSIGN(const std::string name, lexer.Identifier(fmt::format("a {} name", noun)));
    for (const std::string_view part : Split(name, '.')) parts.emplace_back(part);
  } while (lexer.Accept("."));
  if (lexer.At("-")) return lexer.Reject("a name can have only letters, digits and underscores");
  if (parts.size() == most + 1 && EqualsIgnoreCase(parts.front(), "spark_catalog")) {
    parts.erase(parts.begin());
  }
  if (parts.size() > most) {
    return start.Reject(fmt::format("the catalog {} is not supported", Quote(parts.front())),
                        "leave it out of the name");
  }
  for (std::string& part : parts) {
    auto name = ParseCatalogName(part, &part == &parts.back() ? noun : "database");
    if (!name) return start.Reject(name.error().message, name.error().hint);
    part = *std::move(name);
  }
  return parts;
}

Result<std::string> ParsePropertyText(Lexer& lexer, std::string_view what) {
  if (lexer.AtString()) return lexer.String(what);
  if (lexer.At("`")) return lexer.Identifier(what);
  if (lexer.PeekWord().empty()) return lexer.Expected(what);
  return std::string(lexer.Bare("=,();'\""));
}

}  // namespace

Result<std::string> ParseDatabaseName(Lexer& lexer) {
  SKEP_ASSIGN(const auto parts, ParseNameParts(lexer, 1, "database"));
  return parts.front();
}

Result<TableName> ParseTableName(Lexer& lexer) {
  SKEP_ASSIGN(const auto parts, ParseNameParts(lexer, 2, "table"));
  return TableName{.database = parts.size() == 2 ? parts.front() : "", .table = parts.back()};
}

Result<std::string> ParseLocation(Lexer& lexer) {
  const Lexer start = lexer;
  SKEP_ASSIGN(std::string location, lexer.String("a location"));
  if (location.empty()) return start.Reject("the location is empty");
  if (location.contains('\0')) return start.Reject("the location has a NUL character in it");
  return location;
}

Result<Properties> ParseProperties(Lexer& lexer) {
  Properties properties;
  SKEP_TRY(lexer.Expect("("));
  if (lexer.Accept(")")) return properties;
  do {
    const Lexer start = lexer;
    SKEP_ASSIGN(const std::string key, ParsePropertyText(lexer, "a property's name"));
    lexer.Accept("=");
    SKEP_ASSIGN(std::string value, ParsePropertyText(lexer, "a property's value"));
    if (!properties.emplace(key, std::move(value)).second) {
      return start.Reject(fmt::format("the property {} is given twice", Quote(key)));
    }
  } while (lexer.Accept(","));
  SKEP_TRY(lexer.Expect(")"));
  return properties;
}

Result<void> RefuseAny(const Lexer& lexer, std::span<const UnsupportedPhrase> phrases) {
  for (const auto& [phrase, hint] : phrases) {
    if (!lexer.At(phrase)) continue;
    const std::string_view name = Trim(phrase.substr(0, phrase.find('(')));
    return lexer.Reject(fmt::format("{} is not supported", name), std::string(hint));
  }
  return {};
}

}  // namespace skep
