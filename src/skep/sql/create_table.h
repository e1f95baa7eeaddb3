#pragma once

#include <vector>

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"

namespace skep {

// (name type [COMMENT 'text'], ...)
Result<std::vector<Field>> ParseColumns(Lexer& lexer);

// Parses what follows CREATE [EXTERNAL] TABLE, up to the semicolon or the end.
Result<CreateTableStatement> ParseCreateTable(Lexer& lexer, bool external);

}  // namespace skep
