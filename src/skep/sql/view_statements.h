#pragma once

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"

namespace skep {

// Only the query, with its text.
Result<void> ParseQueryOfView(Lexer& lexer, ViewBody& body);
// All that follows a view's name.
Result<ViewBody> ParseViewBody(Lexer& lexer);

// Parses what follows CREATE [OR REPLACE] VIEW.
Result<CreateViewStatement> ParseCreateView(Lexer& lexer, bool replace);

}  // namespace skep
