#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "skep/query/functions/table.h"

namespace skep::query {

std::vector<Function> JsonFunctions();

Result<Expr> FromJson(Call& call);
Result<Expr> ToJson(Call& call);

// Removes the map of options that is argument `i`, if the call has it, and gives the value of the
// option `known` in lower case. Refuses any other option.
Result<std::optional<std::string>> TakeJsonOption(Call& call, std::size_t i,
                                                  std::string_view known);

}  // namespace skep::query
