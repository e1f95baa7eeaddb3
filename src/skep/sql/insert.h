#pragma once

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"

namespace skep {

// Parses what follows INSERT.
Result<InsertStatement> ParseInsert(Lexer& lexer, const query::Prelude& prelude);

// Parses what follows LOAD DATA.
Result<LoadStatement> ParseLoad(Lexer& lexer);

}  // namespace skep
