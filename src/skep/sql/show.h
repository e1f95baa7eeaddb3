#pragma once

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"

namespace skep {

// Each parses what follows its word.
Result<ShowStatement> ParseShow(Lexer& lexer);
Result<ShowStatement> ParseDescribe(Lexer& lexer);

}  // namespace skep
