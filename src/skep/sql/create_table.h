#pragma once

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"

namespace skep {

// Parses what follows CREATE [EXTERNAL] TABLE, up to the semicolon or the end.
Result<CreateTableStatement> ParseCreateTable(Lexer& lexer, bool external);

}  // namespace skep
