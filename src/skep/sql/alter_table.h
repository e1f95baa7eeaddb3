#pragma once

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"

namespace skep {

// Parses what follows ALTER TABLE into the statement's body.
Result<void> ParseAlterTable(Lexer& lexer, Statement& statement);

// The same for ALTER VIEW.
Result<RenameStatement> ParseAlterView(Lexer& lexer);

}  // namespace skep
