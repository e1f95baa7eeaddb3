#pragma once

#include <cstdint>
#include <string_view>

#include "skep/rows/column/short_bytes.h"

// simdjson finds where a token begins and ends. It checks a number's spelling only by converting
// it to a double or an integer, which would lose digits, so these check it instead.
namespace skep {

inline bool IsJsonSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

[[gnu::always_inline]] inline std::string_view TrimJsonEnd(std::string_view text) {
  while (!text.empty() && IsJsonSpace(text.back())) text.remove_suffix(1);
  return text;
}

// Without the white space around it and a UTF-8 byte order mark before it.
inline std::string_view TrimRecord(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty() && IsJsonSpace(text.front())) text.remove_prefix(1);
  return TrimJsonEnd(text);
}

// A schema registry's serializer puts a zero and the schema's id before the object.
inline constexpr std::size_t kRegistryFrameBytes = 5;
inline bool HasRegistryFrame(std::string_view text) {
  // The last condition tells it from UTF-16.
  return text.size() > kRegistryFrameBytes + 1 && text.front() == '\0' &&
         text[kRegistryFrameBytes] == '{' && text[kRegistryFrameBytes + 1] != '\0';
}

inline bool IsJsonNumber(std::string_view token) {
  std::size_t at = 0;
  const auto take = [&](char one, char other) {
    const bool found = at < token.size() && (token[at] == one || token[at] == other);
    if (found) ++at;
    return found;
  };
  const auto take_digits = [&] {
    const std::size_t begin = at;
    while (at < token.size() && token[at] >= '0' && token[at] <= '9') ++at;
    return at > begin;
  };
  take('-', '-');
  if (!take('0', '0') && !take_digits()) return false;
  if (take('.', '.') && !take_digits()) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (!take_digits()) return false;
  }
  return at == token.size();
}

inline bool IsJsonLiteral(std::string_view token) {
  return SameBytes(token, "true") || SameBytes(token, "false") || SameBytes(token, "null") ||
         IsJsonNumber(token);
}

// Not JSON, but Python writes these and Spark reads them.
inline bool IsNonFinite(std::string_view token) {
  return token == "NaN" || token == "Infinity" || token == "-Infinity";
}

}  // namespace skep
