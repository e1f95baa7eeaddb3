#pragma once

#include <span>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/catalog/catalog.h"
#include "skep/schema/lexer.h"
#include "skep/schema/table_definition.h"

// The pieces of grammar that several statements share.
namespace skep {

Result<std::string> ParseDatabaseName(Lexer& lexer);
// The database is empty unless the text names one.
Result<TableName> ParseTableName(Lexer& lexer);

// A quoted location that is not empty.
Result<std::string> ParseLocation(Lexer& lexer);

// ('key'='value', ...). As in Spark, the quotes and the equals sign are optional.
Result<Properties> ParseProperties(Lexer& lexer);

struct UnsupportedPhrase {
  std::string_view phrase;
  std::string_view hint;
};

// Fails, naming the phrase, if one of them comes next.
Result<void> RefuseAny(const Lexer& lexer, std::span<const UnsupportedPhrase> phrases);

}  // namespace skep
