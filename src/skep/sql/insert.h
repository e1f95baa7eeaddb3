#pragma once

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"

namespace skep {

// Parses what follows INSERT. `with` is the WITH that came before it, or empty.
Result<InsertStatement> ParseInsert(Lexer& lexer, QueryText with);

// Parses what follows LOAD DATA.
Result<LoadStatement> ParseLoad(Lexer& lexer);

}  // namespace skep
