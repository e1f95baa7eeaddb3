#pragma once

#include <string>
#include <string_view>

namespace skep::query {

// Two of the 16 `digits` for each byte.
void AppendHexBytes(std::string_view bytes, std::string_view digits, std::string& to);

inline constexpr std::string_view kUpperHexDigits = "0123456789ABCDEF";
inline constexpr std::string_view kLowerHexDigits = "0123456789abcdef";

}  // namespace skep::query
