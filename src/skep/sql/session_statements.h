#pragma once

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"

namespace skep {

// Parses a statement that leaves nothing behind its script: RESET, CREATE TEMPORARY, and those
// about Spark's caches. False if another comes next.
Result<bool> ParseSessionStatement(Lexer& lexer, Statement& statement);

}  // namespace skep
