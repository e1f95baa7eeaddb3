#pragma once

#include <string_view>

#include "skep/base/result.h"
#include "skep/sql/script/variables.h"

namespace skep {

// A variable's value may be a secret. Where `error` shows one, or a word of one, this puts the
// reference in its place. A short word is left alone outside quotes, where it is far likelier the
// message's own. So are the lines that it quotes from `script`, which have the references.
void ConcealValues(const Variables& variables, std::string_view script, Error& error);

}  // namespace skep
