#pragma once

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"

namespace skep {

// These parse what follows TRUNCATE and ANALYZE TABLE.
Result<TruncateStatement> ParseTruncate(Lexer& lexer);
Result<AnalyzeStatement> ParseAnalyze(Lexer& lexer);

}  // namespace skep
