#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/schema/lexer.h"

namespace skep {

// A query, respelled from HiveQL for DuckDB. The script must outlive it.
struct QueryText {
  struct Token {
    std::size_t offset = 0;  // In `sql`.
    Lexer at;
  };

  std::string sql;
  std::vector<Token> tokens;

  // The index of the token that has the byte at `offset`.
  std::size_t TokenAt(std::size_t offset) const;
  // Where the text of a token ends.
  std::size_t EndOf(std::size_t token) const;
};

// Whether a query starts here.
bool AtQuery(Lexer lexer);
// Appends to `query` up to a semicolon, the end, or the word INSERT outside parentheses.
Result<void> ReadQuery(Lexer& lexer, QueryText& query);

// As Lexer::String, but refuses a ${variable}, which Hive would have replaced.
Result<std::string> ReadValueString(Lexer& lexer, std::string_view what);

// In DuckDB's quotes.
std::string DuckString(std::string_view text);
std::string DuckName(std::string_view name);

}  // namespace skep
