#include "skep/query/functions/text/characters.h"

#include <algorithm>
#include <array>

#include <unicode/utf8.h>

namespace skep::query {

std::int64_t CountCharacters(std::string_view text) {
  return std::ssize(text) - std::ranges::count_if(text, IsTrailByte);
}

std::int64_t JavaLength(std::string_view text) {
  return CountCharacters(text) + std::ranges::count_if(text, BeginsPair);
}

bool IsAsciiText(std::string_view text) {
  unsigned char seen = 0;
  for (const char byte : text) seen |= byte;
  return seen < 0x80;
}

char32_t TakeCharacter(std::string_view& text) {
  std::size_t size = 0;
  UChar32 character = 0;
  U8_NEXT_UNSAFE(text, size, character);  // NOLINT(bugprone-inc-dec-in-conditions)
  text.remove_prefix(size);
  return character;
}

void AppendCharacter(char32_t character, std::string& to) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  std::size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, character);
  to.append(bytes.data(), size);
}

void DecodeCharacters(std::string_view text, std::u32string& to) {
  to.clear();
  while (!text.empty()) to += TakeCharacter(text);
}

int HexDigitValue(char32_t character) {
  if (character >= '0' && character <= '9') return character - '0';
  const char32_t lower = character | 0x20;
  return lower >= 'a' && lower <= 'f' ? static_cast<int>(lower - 'a') + 10 : -1;
}

}  // namespace skep::query
