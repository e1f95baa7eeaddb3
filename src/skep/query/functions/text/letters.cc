// Functions that go by what each character is.

#include <algorithm>

#include <fmt/format.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/stringoptions.h>
#include <unicode/uchar.h>

#include "skep/query/functions/text/characters.h"
#include "skep/query/functions/text/text_call.h"

namespace skep::query {
namespace {

enum class LetterCase : std::uint8_t { kLower, kUpper, kTitle };

char AsciiInCase(char c, LetterCase wanted) {
  if (wanted == LetterCase::kLower) return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
  return c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c;
}

// kTitle is for a single character.
void AppendInCase(std::string_view text, LetterCase wanted, std::string& to) {
  if (IsAsciiText(text)) {
    const std::size_t start = to.size();
    to += text;
    for (char& c : std::span(to).subspan(start)) c = AsciiInCase(c, wanted);
    return;
  }
  icu::StringByteSink<std::string> sink(&to);
  UErrorCode status = U_ZERO_ERROR;
  if (wanted == LetterCase::kLower) {
    icu::CaseMap::utf8ToLower("", 0, text, sink, nullptr, status);
  } else if (wanted == LetterCase::kUpper) {
    icu::CaseMap::utf8ToUpper("", 0, text, sink, nullptr, status);
  } else {
    icu::CaseMap::utf8ToTitle("", U_TITLECASE_WHOLE_STRING | U_TITLECASE_NO_BREAK_ADJUSTMENT,
                              nullptr, text, sink, nullptr, status);
  }
  Check(U_SUCCESS(status), "ICU maps the case of valid UTF-8");
}

Result<Expr> ChangeCase(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  const LetterCase wanted = call.name.starts_with('u') ? LetterCase::kUpper : LetterCase::kLower;
  return RunByName(call, Kind::kString, BuildingText([wanted](Row in, std::string& text) {
                     AppendInCase(in[0].Text(), wanted, text);
                   }));
}

bool BeginsWithCasedLetter(std::string_view text) {
  while (!text.empty()) {
    const char32_t character = TakeCharacter(text);
    if (!u_hasBinaryProperty(character, UCHAR_CASE_IGNORABLE))
      return u_hasBinaryProperty(character, UCHAR_CASED);
  }
  return false;
}

// Only a space ends a word.
void CapitalizeWords(Row in, std::string& text) {
  bool begins_word = true;
  bool follows_cased = false;
  for (std::string_view rest = in[0].Text(); !rest.empty();) {
    const std::string_view bytes = rest.substr(0, SkipCharacters(rest, 1));
    const char32_t character = TakeCharacter(rest);
    if (character == U'Σ' && !begins_word && follows_cased && !BeginsWithCasedLetter(rest)) {
      text += "ς";
    } else {
      AppendInCase(bytes, begins_word ? LetterCase::kTitle : LetterCase::kLower, text);
    }
    begins_word = character == ' ';
    if (!u_hasBinaryProperty(character, UCHAR_CASE_IGNORABLE))
      follows_cased = u_hasBinaryProperty(character, UCHAR_CASED);
  }
}

Result<Expr> Initcap(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kString, BuildingText(CapitalizeWords));
}

Result<Expr> Ascii(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kInt, [](Row in, Slot out) {
    std::string_view text = in[0].Text();
    out.SetInteger(text.empty() ? 0 : TakeCharacter(text));
  });
}

Result<Expr> Chr(Call& call) {
  SKEP_TRY(call.Take({Kind::kBigInt}));
  return RunByName(call, Kind::kString, BuildingText([](Row in, std::string& text) {
                     if (in[0].Integer() >= 0) AppendCharacter(in[0].Integer() % 256, text);
                   }));
}

// '0' parts two equal sounds, and '-' does not. Zero for what is no letter.
char SoundOf(char c) {
  constexpr std::string_view kSounds = "0123012-02245501262301-202";
  c = AsciiInCase(c, LetterCase::kUpper);
  return c >= 'A' && c <= 'Z' ? kSounds[c - 'A'] : '\0';
}

Result<Expr> Soundex(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kString, [](Row in, Slot out) {
    const std::string_view text = in[0].Text();
    char last = text.empty() ? '\0' : SoundOf(text[0]);
    if (last == '\0') return out.SetText(text);
    std::string code(1, AsciiInCase(text[0], LetterCase::kUpper));
    for (std::size_t i = 1; i < text.size() && code.size() < 4; ++i) {
      const char sound = SoundOf(text[i]);
      if (sound > '0' && sound != last) code += sound;
      if (sound != '-') last = sound;
    }
    code.resize(4, '0');
    out.SetText(code);
  });
}

// Of the argument of `mask` that stands for the character. Spark sees a pair as two others.
std::size_t MaskIndex(char32_t character) {
  if (character > 0xFFFF) return 4;
  switch (u_charType(character)) {
    case U_UPPERCASE_LETTER:
      return 1;
    case U_LOWERCASE_LETTER:
      return 2;
    case U_DECIMAL_DIGIT_NUMBER:
      return 3;
    default:
      return 4;
  }
}

Result<Expr> Mask(Call& call) {
  SKEP_TRY(TakeOnlyText(call));
  std::vector<std::optional<std::string>> masks = {std::nullopt, "X", "x", "n", std::nullopt};
  for (std::size_t i = 1; i < call.size(); ++i) {
    SKEP_ASSIGN(masks[i], call.ConstantText(i));
    if (masks[i] && CountCharacters(*masks[i]) != 1)
      return Refuse(fmt::format("argument {} must be one character, or NULL", i + 1));
    if (masks[i] && JavaLength(*masks[i]) != 1)
      return Refuse(fmt::format("argument {} must be a character below U+10000", i + 1));
  }
  call.args.resize(1);
  return call.Run(Kind::kString, BuildingText([masks](Row in, std::string& text) {
                    for (std::string_view rest = in[0].Text(); !rest.empty();) {
                      const char32_t character = TakeCharacter(rest);
                      if (const auto& mask = masks[MaskIndex(character)]) {
                        text += *mask;
                        if (character > 0xFFFF) text += *mask;
                      } else {
                        AppendCharacter(character, text);
                      }
                    }
                  }));
}

Result<Expr> LuhnCheck(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kBoolean, [](Row in, Slot out) {
    std::string_view rest = in[0].Text();
    if (rest.empty()) return out.SetBoolean(false);
    std::int64_t sum = 0;
    for (bool doubles = CountCharacters(rest) % 2 == 0; !rest.empty(); doubles = !doubles) {
      const char32_t character = TakeCharacter(rest);
      if (character > 0xFFFF || !u_isdigit(character)) return out.SetBoolean(false);
      const int value = u_charDigitValue(character) * (doubles ? 2 : 1);
      sum += value / 10 + value % 10;
    }
    out.SetBoolean(sum % 10 == 0);
  });
}

}  // namespace

std::vector<Function> LetterFunctions() {
  return {
      {"upper|ucase|lower|lcase", 1, 1, ChangeCase},
      {"initcap", 1, 1, Initcap},
      {"ascii", 1, 1, Ascii},
      {"chr|char", 1, 1, Chr},
      {"soundex", 1, 1, Soundex},
      {"mask", 1, 5, Mask},
      {"luhn_check", 1, 1, LuhnCheck},
  };
}

}  // namespace skep::query
