#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// The code points of valid UTF-8.
namespace skep::query {

inline bool IsTrailByte(char byte) { return (byte & 0xC0) == 0x80; }
// Whether Java holds the character that begins with this byte as a pair of `char`s.
inline bool BeginsPair(char byte) { return static_cast<unsigned char>(byte) >= 0xF0; }

// The offset that lies `count` characters after `from`, or the end.
inline std::size_t SkipCharacters(std::string_view text, std::int64_t count, std::size_t from = 0) {
  if (count >= static_cast<std::int64_t>(text.size() - from)) return text.size();
  for (; count > 0 && from < text.size(); --count) {
    for (++from; from < text.size() && IsTrailByte(text[from]);) ++from;
  }
  return from;
}

std::int64_t CountCharacters(std::string_view text);
// What Java's String.length gives.
std::int64_t JavaLength(std::string_view text);
bool IsAsciiText(std::string_view text);

// Removes the first character, which must exist.
char32_t TakeCharacter(std::string_view& text);
void AppendCharacter(char32_t character, std::string& to);
// Replaces what `to` holds.
void DecodeCharacters(std::string_view text, std::u32string& to);

// -1 if it is none.
int HexDigitValue(char32_t character);

}  // namespace skep::query
