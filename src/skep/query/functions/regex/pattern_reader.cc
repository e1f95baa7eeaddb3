#include "skep/query/functions/regex/pattern_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utf16.h>

#include "skep/base/text.h"
#include "skep/query/functions/call.h"
#include "skep/query/functions/text/characters.h"

namespace skep::query {
namespace {

using icu::UnicodeSet;

bool IsAsciiLetter(char32_t c) { return c < 0x80 && u_isalpha(c); }

// Pairs of a first and a last character.
UnicodeSet SetOfRanges(std::u32string_view ranges) {
  UnicodeSet set;
  for (std::size_t i = 0; i < ranges.size(); i += 2) set.add(ranges[i], ranges[i + 1]);
  return set;
}

// The classes that are the same in every version of Unicode. A letter names an escape, such as \d.
std::optional<UnicodeSet> FixedClass(std::string_view name) {
  using namespace std::string_view_literals;
  static constexpr std::array<std::pair<std::string_view, std::u32string_view>, 18> kClasses = {{
      {"\\d", U"09"},
      {"\\s", U"\t\r  "},
      {"\\w", U"09AZ__az"},
      {"\\h",
       U"\t\t  \xA0\xA0\x1680\x1680\x180E\x180E\x2000\x200A\x202F\x202F\x205F\x205F\x3000\x3000"},
      {"\\v", U"\n\r\x85\x85\x2028\x2029"},
      {"ASCII", U"\0\x7F"sv},
      {"Alnum", U"09AZaz"},
      {"Alpha", U"AZaz"},
      {"Blank", U"\t\t  "},
      {"Cntrl", U"\0\x1F\x7F\x7F"sv},
      {"Digit", U"09"},
      {"Graph", U"!~"},
      {"Lower", U"az"},
      {"Print", U" ~"},
      {"Punct", U"!/:@[`{~"},
      {"Space", U"\t\r  "},
      {"Upper", U"AZ"},
      {"XDigit", U"09AFaf"},
  }};
  for (const auto& [known, ranges] : kClasses) {
    if (known == name) return SetOfRanges(ranges);
  }
  return std::nullopt;
}

std::optional<UnicodeSet> SetOfProperty(UProperty property, int value) {
  UErrorCode status = U_ZERO_ERROR;
  UnicodeSet set;
  set.applyIntPropertyValue(property, value, status);
  return U_SUCCESS(status) ? std::optional(set) : std::nullopt;
}

// ICU takes more spellings than Java, so the name must be one of the value's own.
std::optional<int> ValueNamed(UProperty property, const std::string& name,
                              bool (*same)(std::string_view, std::string_view)) {
  const int value = u_getPropertyValueEnum(property, name.c_str());
  for (const auto choice : {U_SHORT_PROPERTY_NAME, U_LONG_PROPERTY_NAME}) {
    const char* const own = u_getPropertyValueName(property, value, choice);
    if (own != nullptr && same(own, name)) return value;
  }
  return std::nullopt;
}

std::optional<UnicodeSet> CategoryClass(const std::string& name, bool ignores_case) {
  auto mask = ValueNamed(
      UCHAR_GENERAL_CATEGORY_MASK, name,
      [](std::string_view own, std::string_view given) { return own == given && own.size() <= 2; });
  if (!mask) return std::nullopt;
  if (ignores_case && (*mask & U_GC_LC_MASK) != 0) *mask |= U_GC_LC_MASK;
  return SetOfProperty(UCHAR_GENERAL_CATEGORY_MASK, *mask);
}

std::optional<UnicodeSet> ScriptClass(const std::string& name) {
  const auto script = ValueNamed(UCHAR_SCRIPT, name, EqualsIgnoreCase);
  auto set = script ? SetOfProperty(UCHAR_SCRIPT, *script) : std::nullopt;
  return set && !set->isEmpty() ? set : std::nullopt;
}

std::optional<UnicodeSet> BlockClass(const std::string& name) {
  const int block = u_getPropertyValueEnum(UCHAR_BLOCK, name.c_str());
  return block > 0 ? SetOfProperty(UCHAR_BLOCK, block) : std::nullopt;
}

// What stands in \p{...}.
std::optional<UnicodeSet> NamedClass(const std::string& name, bool ignores_case) {
  if (const std::size_t equals = name.find('='); equals != std::string::npos) {
    const std::string key = ToLower(name.substr(0, equals));
    const std::string value = name.substr(equals + 1);
    if (key == "sc" || key == "script") return ScriptClass(value);
    if (key == "blk" || key == "block") return BlockClass(value);
    if (key == "gc" || key == "general_category") return CategoryClass(value, ignores_case);
    return std::nullopt;
  }
  if (name.starts_with("In")) return BlockClass(name.substr(2));
  if (name == "IsAlphabetic") return SetOfProperty(UCHAR_ALPHABETIC, 1);
  if (name == "IsIdeographic") return SetOfProperty(UCHAR_IDEOGRAPHIC, 1);
  if (name == "IsWhite_Space" || name == "IsWhiteSpace") return SetOfProperty(UCHAR_WHITE_SPACE, 1);
  if (name == "IsLetter") return CategoryClass("L", false);
  if (name == "IsDigit") return CategoryClass("Nd", false);
  if (name == "IsPunctuation") return CategoryClass("P", false);
  if (name.starts_with("Is")) {
    const auto category = CategoryClass(name.substr(2), ignores_case);
    return category ? category : ScriptClass(name.substr(2));
  }
  if (ignores_case && (name == "Lower" || name == "Upper")) return FixedClass("Alpha");
  const auto fixed = name.starts_with('\\') ? std::nullopt : FixedClass(name);
  return fixed ? fixed : CategoryClass(name, ignores_case);
}

char32_t JavaFold(char32_t c) { return u_tolower(u_toupper(c)); }

}  // namespace

// Like Java, it first turns \Q...\E into escapes.
PatternReader::PatternReader(std::string_view pattern) {
  bool is_quoted = false;
  while (!pattern.empty()) {
    if (pattern.starts_with(is_quoted ? "\\E" : "\\Q")) {
      is_quoted = !is_quoted;
      pattern.remove_prefix(2);
      if (is_quoted && !pattern.empty() && pattern[0] >= '0' && pattern[0] <= '9')
        pattern_ += U"\\x3";
      continue;
    }
    const char32_t c = TakeCharacter(pattern);
    if (is_quoted && c < 0x80 && !u_isalnum(c)) pattern_ += '\\';
    pattern_ += c;
    if (!is_quoted && c == '\\' && !pattern.empty()) pattern_ += TakeCharacter(pattern);
  }
}

bool PatternReader::Accept(std::u32string_view text) {
  if (!std::u32string_view(pattern_).substr(at_).starts_with(text)) return false;
  at_ += text.size();
  return true;
}

std::optional<int> PatternReader::TakeNumber(int base, int least, int most) {
  std::int64_t number = 0;
  int digits = 0;
  for (; digits < most && HexDigitValue(Peek()) >= 0 && HexDigitValue(Peek()) < base; ++digits)
    number = std::min<std::int64_t>(number * base + HexDigitValue(Take()), INT32_MAX);
  return digits >= least ? std::optional<int>(number) : std::nullopt;
}

std::optional<std::string> PatternReader::TakeUntil(char32_t end) {
  std::string text;
  for (char32_t c = 0; (c = Take()) != end; AppendCharacter(c, text)) {
    if (c == kEnd) return std::nullopt;
  }
  return text;
}

Result<UnicodeSet> PatternReader::TakeCharacters() {
  if (Accept(U"[")) return TakeClass(0);
  if (!Accept(U".")) return TakeMember(/*in_class=*/false);
  if (flags.dot_all) return UnicodeSet().complement();
  return SetOfRanges(flags.unix_lines ? U"\n\n" : U"\n\n\r\r\x85\x85\x2028\x2029").complement();
}

// After its [.
Result<UnicodeSet> PatternReader::TakeClass(int depth) {
  if (depth > kMostDepth) return Refuse("its classes are nested too deeply");
  const bool is_negated = Accept(U"^");
  SKEP_ASSIGN(UnicodeSet set, TakeUnion(depth, /*is_first=*/true));
  while (Accept(U"&&")) {
    SKEP_ASSIGN(const UnicodeSet other, TakeUnion(depth, /*is_first=*/false));
    set.retainAll(other);
  }
  Take();
  return is_negated ? set.complement() : set;
}

// Up to && or ]. Versions of Java disagree about the odd uses of && that it refuses.
Result<UnicodeSet> PatternReader::TakeUnion(int depth, bool is_first) {
  const auto is_at_and = [&] { return Peek() == '&' && Peek(1) == '&'; };
  if (is_first ? is_at_and() : Peek() == '&' || Peek() == ']')
    return Refuse("&& needs characters on both sides");
  const bool begins_nested = Peek() == '[';
  UnicodeSet set;
  do {
    if (Peek() == kEnd) return Refuse("a [ is not closed");
    if (!is_first && (begins_nested != (Peek() == '[') || Peek() == '&'))
      return Refuse("what follows && must be in one pair of brackets");
    SKEP_ASSIGN(const UnicodeSet member,
                Accept(U"[") ? TakeClass(depth + 1) : TakeMember(/*in_class=*/true));
    set.addAll(member);
  } while (Peek() != ']' && !is_at_and());
  return set;
}

Result<UnicodeSet> PatternReader::TakeMember(bool in_class) {
  if (Peek() == '\\' && IsAsciiLetter(Peek(1))) {
    const char letter = static_cast<char>(u_tolower(Peek(1)));
    const bool is_negated = u_isupper(Peek(1));
    // In a range, \v is the vertical tab.
    const bool begins_range = in_class && Peek(1) == 'v' && Peek(2) == '-';
    auto set = begins_range ? std::nullopt : FixedClass(std::string{'\\', letter});
    if (set || letter == 'p') {
      at_ += 2;
      if (!set) {
        SKEP_ASSIGN(set, TakeProperty());
      }
      return is_negated ? set->complement() : *set;
    }
  }
  SKEP_ASSIGN(const char32_t first, TakeSingle());
  if (!in_class || Peek(1) == '[' || Peek(1) == ']' || !Accept(U"-"))
    return InAnyCase(first, first, /*is_range=*/false);
  SKEP_ASSIGN(const char32_t last, TakeSingle());
  if (last < first) return Refuse("a range of characters runs backwards");
  return InAnyCase(first, last, /*is_range=*/true);
}

// After its \p.
Result<UnicodeSet> PatternReader::TakeProperty() {
  std::optional<std::string> name;
  if (Accept(U"{")) {
    name = TakeUntil('}');
  } else if (IsAsciiLetter(Peek())) {
    name = std::string(1, static_cast<char>(Take()));
  }
  if (!name) return Refuse("\\p needs a name in braces");
  if (auto set = NamedClass(*name, flags.ignores_case)) return *std::move(set);
  return Refuse("skep knows no class of characters called " + Quote(*name));
}

// After its \u. Two that make a pair are one character.
std::optional<int> PatternReader::TakeUtf16Escape() {
  const auto first = TakeNumber(16, 4, 4);
  const std::size_t after = at_;
  if (first && U16_IS_LEAD(*first) && Accept(U"\\u")) {
    const auto second = TakeNumber(16, 4, 4);
    if (second && U16_IS_TRAIL(*second)) return U16_GET_SUPPLEMENTARY(*first, *second);
  }
  at_ = after;
  return first;
}

Result<char32_t> PatternReader::TakeSingle() {
  const bool is_escape = Accept(U"\\");
  const char32_t c = Take();
  if (c == kEnd) return Refuse("it ends too soon");
  if (!is_escape || c >= 0x80 || !u_isalnum(c)) return c;
  if (const std::size_t at = std::u32string_view(U"aefnrtv").find(c);
      at != std::u32string_view::npos)
    return U"\a\x1B\f\n\r\t\v"[at];
  std::optional<int> code;
  if (c == '0') {
    code = TakeNumber(8, 1, Peek() <= '3' ? 3 : 2);
  } else if (c == 'u') {
    code = TakeUtf16Escape();
  } else if (c == 'c') {
    code = Take() ^ 64;
  } else if (c == 'x' && Accept(U"{")) {
    code = TakeNumber(16, 1, INT32_MAX);
    if (!Accept(U"}")) code.reset();
  } else if (c == 'x') {
    code = TakeNumber(16, 2, 2);
  }
  if (code && *code <= UCHAR_MAX_VALUE) return *code;
  return Refuse(std::string("the escape \\") + static_cast<char>(c) +
                " is malformed, misplaced or unknown to skep");
}

Result<UnicodeSet> PatternReader::InAnyCase(char32_t first, char32_t last, bool is_range) const {
  UnicodeSet set(first, last);
  if (!flags.ignores_case) return set;
  const auto has = [&](char32_t c) { return c >= first && c <= last; };
  if (!flags.unicode_case) {
    for (char32_t c = 'a'; c <= 'z'; ++c) {
      if (has(c) || has(u_toupper(c))) set.add(c).add(u_toupper(c));
    }
    return set;
  }
  if (!is_range && first == U'ß')
    return Refuse("with (?iu), what ß matches in Java depends on its neighbours");
  static const UnicodeSet cased = *SetOfProperty(UCHAR_CHANGES_WHEN_CASEMAPPED, 1);
  for (const char32_t c : cased.codePoints()) {
    if (is_range ? has(u_toupper(c)) || has(JavaFold(c)) : JavaFold(c) == JavaFold(first))
      set.add(c);
  }
  return set;
}

}  // namespace skep::query
