#include "skep/sql/clauses.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/schema/partition.h"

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

// Empty for NULL. An expression is none: it would be taken for its own text.
Result<std::string> ParsePartitionValue(Lexer& lexer) {
  if (!lexer.Accept("DATE")) lexer.Accept("TIMESTAMP");
  if (lexer.AtString()) return lexer.String("a value");
  if (lexer.Accept("NULL")) return "";
  const Lexer start = lexer;
  std::string text = ToLower(lexer.Bare(",()"));
  const bool is_number =
      text.find_first_of("0123456789") != std::string::npos &&
      text.find_first_not_of("0123456789.", text.starts_with('-') ? 1 : 0) == std::string::npos;
  if (is_number || text == "true" || text == "false") return text;
  return start.Expected("a number, or a value in quotes");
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

Result<std::vector<std::string>> ParseNameList(Lexer& lexer) {
  std::vector<std::string> names;
  SKEP_TRY(lexer.Expect("("));
  do {
    const Lexer start = lexer;
    SKEP_ASSIGN(const std::string name, lexer.Identifier("a column name"));
    if (std::ranges::contains(names, ToLower(name)))
      return start.Reject("this name is given twice");
    names.push_back(ToLower(name));
  } while (lexer.Accept(","));
  SKEP_TRY(lexer.Expect(")"));
  return names;
}

Result<std::vector<PartitionTerm>> ParsePartitionTerms(Lexer& lexer) {
  std::vector<PartitionTerm> terms;
  SKEP_TRY(lexer.Expect("("));
  do {
    const Lexer start = lexer;
    SKEP_ASSIGN(const std::string key, lexer.Identifier("a partition key"));
    if (std::ranges::contains(terms, ToLower(key), &PartitionTerm::key))
      return start.Reject("this key is given twice");
    PartitionTerm& term = terms.emplace_back(ToLower(key));
    if (lexer.Accept("=")) {
      SKEP_ASSIGN(term.value, ParsePartitionValue(lexer));
    }
  } while (lexer.Accept(","));
  SKEP_TRY(lexer.Expect(")"));
  return terms;
}

std::string SpellCondition(std::string_view key, std::string_view comparison,
                           const std::string& value) {
  const bool is_null = PartitionSegment({}, value) == PartitionSegment({}, std::nullopt);
  if (is_null && comparison.starts_with('=')) return QuoteIdentifier(key) + " IS NULL";
  return fmt::format("{}{}{}", QuoteIdentifier(key), comparison, HiveString(value));
}

Result<std::string> ParsePartitionCondition(Lexer& lexer) {
  constexpr auto kComparisons =
      std::to_array<std::string_view>({"==", "=", "!=", "<>", "<=", "<", ">=", ">"});
  std::vector<std::string> conditions;
  SKEP_TRY(lexer.Expect("("));
  do {
    SKEP_ASSIGN(const std::string key, lexer.Identifier("a partition key"));
    const auto* comparison = std::ranges::find_if(
        kComparisons, [&](std::string_view each) { return lexer.Accept(each); });
    if (comparison == kComparisons.end()) return lexer.Expected("= or another comparison");
    SKEP_ASSIGN(const std::string value, ParsePartitionValue(lexer));
    conditions.push_back(SpellCondition(key, *comparison, value));
  } while (lexer.Accept(","));
  SKEP_TRY(lexer.Expect(")"));
  return Join(conditions, ", ");
}

std::vector<std::string> FixedValues(std::span<const PartitionTerm> terms) {
  std::vector<std::string> values;
  for (const auto& [key, value] : terms) {
    if (value) values.push_back(fmt::format("{}={}", key, *value));
  }
  return values;
}

std::string HiveString(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ') {
      quoted += fmt::format("\\{:03o}", c);
    } else {
      if (c == '\'' || c == '\\') quoted += '\\';
      quoted += c;
    }
  }
  return quoted + "'";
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
