#pragma once

#include <optional>
#include <string_view>

#include "skep/query/functions/call.h"

namespace skep::query {

// The DATE or TIMESTAMP that epoch, now, today, yesterday or tomorrow stands for. Spark takes those
// words in a literal, and in the cast of a constant.
std::optional<Expr> SpecialTime(Translation& query, std::string_view text, Kind kind);

}  // namespace skep::query
