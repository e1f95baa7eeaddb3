#pragma once

#include <cstddef>
#include <string_view>

#include "skep/base/result.h"
#include "skep/schema/lexer.h"
#include "skep/sql/parser.h"
#include "skep/sql/script/variables.h"

namespace skep {

// The length of the string or the name in backticks that starts `text`; npos if it is never closed.
std::size_t QuotedLength(std::string_view text, bool is_raw = false);

// Whether it can be the key of a SET. Anything else may be a key and its value with the wrong sign
// between them.
bool IsSettingKey(std::string_view key);

// Parses what follows SET, and checks the value. That may be a secret, so no failure shows it, or
// has a place.
Result<SetStatement> ParseSet(Lexer& lexer, Variables& variables);

}  // namespace skep
