#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/catalog/catalog.h"
#include "skep/schema/lexer.h"
#include "skep/schema/table_definition.h"
#include "skep/sql/parser.h"

// The pieces of grammar that several statements share.
namespace skep {

Result<std::string> ParseDatabaseName(Lexer& lexer);
// The database is empty unless the text names one.
Result<TableName> ParseTableName(Lexer& lexer);

// A quoted location that is not empty.
Result<std::string> ParseLocation(Lexer& lexer);

// ('key'='value', ...). As in Spark, the quotes and the equals sign are optional.
Result<Properties> ParseProperties(Lexer& lexer);

// (name, ...), in lower case.
Result<std::vector<std::string>> ParseNameList(Lexer& lexer);

// (key=value, key, ...), after the word PARTITION.
Result<std::vector<PartitionTerm>> ParsePartitionTerms(Lexer& lexer);
// The same with comparisons, as the text of a PartitionFilter.
Result<std::string> ParsePartitionCondition(Lexer& lexer);
// One of its conditions.
std::string SpellCondition(std::string_view key, std::string_view comparison,
                           const std::string& value);
// "key=value" for each term that has a value.
std::vector<std::string> FixedValues(std::span<const PartitionTerm> terms);

// As Lexer::String reads it.
std::string HiveString(std::string_view text);

struct UnsupportedPhrase {
  std::string_view phrase;
  std::string_view hint;
};

// Fails, naming the phrase, if one of them comes next.
Result<void> RefuseAny(const Lexer& lexer, std::span<const UnsupportedPhrase> phrases);

}  // namespace skep
