#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "skep/schema/type.h"

namespace skep {

// Bytes that compare as the partition value `text` does among values of `kind`; nullopt if it is
// not such a value. Numbers are not held to the range or the scale of their type.
std::optional<std::string> SortKey(TypeKind kind, std::string_view text);

}  // namespace skep
