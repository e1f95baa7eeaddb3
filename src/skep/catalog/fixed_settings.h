#pragma once

#include <optional>
#include <string_view>

namespace skep {

// For a key that changes what a statement means in Spark or Hive, and that skep does not follow:
// the default, which is what skep does. `key` is in lower case.
std::optional<std::string_view> FixedValueOf(std::string_view key);

}  // namespace skep
