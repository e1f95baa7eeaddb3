#pragma once

#include <optional>

#include "skep/base/result.h"
#include "skep/catalog/catalog.h"
#include "skep/schema/lexer.h"

namespace skep {

// The clauses of CREATE TABLE that together give the files' format. Each Parse call starts after
// its clause's keywords.
class StorageClauses {
 public:
  Result<void> ParseRowFormat(Lexer& lexer);
  Result<void> ParseStoredAs(Lexer& lexer);
  Result<void> ParseUsing(Lexer& lexer);
  Result<void> ParseOptions(Lexer& lexer);

  // Adds what the clauses say to `table`, which has all the other clauses already.
  Result<void> ApplyTo(CatalogTable& table) const;

 private:
  Result<void> ParseDelimiters(Lexer& lexer);
  Result<void> ApplyOptions(CatalogTable& table) const;

  // Each lexer marks the place to blame if its clause disagrees with another.
  std::optional<FileFormat> format_;
  std::optional<FileFormat> serde_format_;
  std::optional<Lexer> serde_at_;
  Properties serde_properties_;
  Properties options_;
  std::optional<Lexer> options_at_;
  bool has_using_ = false;
};

}  // namespace skep
