#include "skep/query/functions/json/json_reader.h"

#include <array>
#include <charconv>
#include <utility>

#include <unicode/uchar.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

namespace skep::query {
namespace {

// Jackson's limits. A text beyond them is malformed.
constexpr std::size_t kDeepestJson = 1000;
constexpr std::size_t kMostJsonDigits = 1000;
constexpr std::size_t kLongestJsonName = 50'000;
constexpr std::size_t kLongestJsonString = 20'000'000;

constexpr std::string_view kEscapeLetters = "btnfr\"/\\'";
constexpr std::string_view kEscapedBytes = "\b\t\n\f\r\"/\\'";

// The bytes of a string that need a look.
constexpr auto kStopsString = [] {
  std::array<bool, 256> stops{};
  for (std::size_t c = 0; c < stops.size(); ++c)
    stops.at(c) = c < ' ' || c == '"' || c == '\'' || c == '\\';
  return stops;
}();

bool IsJsonBlank(int c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }
bool IsJsonDigit(int c) { return c >= '0' && c <= '9'; }

// In Java's characters.
bool IsLongerThan(std::string_view text, std::size_t most) {
  if (text.size() <= most) return false;
  std::size_t units = 0;
  for (const unsigned char byte : text) units += byte >= 0xF0 ? 2 : U8_IS_TRAIL(byte) ? 0 : 1;
  return units > most;
}

// Of the \uXXXX that `text` begins with, or 0.
UChar32 EscapedUnit(std::string_view text) {
  UChar32 unit = 0;
  if (text.starts_with("\\u")) std::from_chars(&text[2], &text[5] + 1, unit, 16);
  return unit;
}

}  // namespace

bool JsonReader::Open(std::string_view text) {
  next_ = text.begin();
  end_ = text.end();
  token_ = Token::kEnd;
  is_string_unread_ = failed_ = false;
  levels_.clear();
  return Next();
}

// In one piece, it takes a quarter less time.
[[gnu::flatten]] bool JsonReader::Next() {
  if (failed_) return false;
  if (token_ == Token::kName) return Enter(std::exchange(after_name_, Token::kEnd));
  if (std::exchange(is_string_unread_, false) && !ReadString('"', value_)) return false;
  int first = TakeAfterBlanks();
  if (first < 0) {
    if (!levels_.empty()) return Fail();
    token_ = Token::kEnd;
    return false;
  }
  if (first == ']' || first == '}') {
    if (levels_.empty() || levels_.back().is_object != (first == '}')) return Fail();
    levels_.pop_back();
    token_ = first == '}' ? Token::kEndObject : Token::kEndArray;
    return true;
  }
  if (!levels_.empty()) {
    if (std::exchange(levels_.back().has_members, true)) {
      if (first != ',') return Fail();
      first = TakeAfterBlanks();
    }
    if (levels_.back().is_object) return ReadMember(first);
  }
  Token token = Token::kEnd;
  return ReadValue(first, token) && Enter(token);
}

void JsonReader::SkipChildren() {
  if (token_ != Token::kBeginObject && token_ != Token::kBeginArray) return;
  const std::size_t depth = levels_.size();
  while (levels_.size() >= depth && Next()) {
  }
}

std::optional<std::string_view> JsonReader::Name() {
  const std::size_t up = token_ == Token::kBeginObject || token_ == Token::kBeginArray ? 2 : 1;
  if (levels_.size() < up) return std::nullopt;
  const auto& name = levels_[levels_.size() - up].name;
  return name ? std::optional(Decode(*name)) : std::nullopt;
}

std::optional<std::string_view> JsonReader::PlainName() const {
  const Spelling& name = *levels_.back().name;
  return name.has_escapes ? std::nullopt : std::optional(name.text);
}

std::string_view JsonReader::SkipValue() {
  const char* const begin = member_value_;
  Next();
  SkipChildren();
  if (std::exchange(is_string_unread_, false)) ReadString('"', value_);
  return {begin, next_};
}

std::string_view JsonReader::Text() {
  if (std::exchange(is_string_unread_, false) && !ReadString('"', value_)) return {};
  const std::string_view text = Decode(value_);
  if (IsLongerThan(text, kLongestJsonString)) Fail();
  return text;
}

// The name, and the first token of the value.
bool JsonReader::ReadMember(int first) {
  Spelling name;
  if ((first != '"' && first != '\'') || !ReadString(static_cast<char>(first), name)) return Fail();
  if (name.text.size() > kLongestJsonName && IsLongerThan(Decode(name), kLongestJsonName))
    return Fail();
  levels_.back().name = name;
  token_ = Token::kName;
  if (TakeAfterBlanks() != ':') return Fail();
  Token value = Token::kEnd;
  while (IsJsonBlank(Peek())) ++next_;
  member_value_ = next_;
  if (!ReadValue(Take(), value)) return false;
  after_name_ = value;
  return true;
}

bool JsonReader::ReadValue(int first, Token& token) {
  const auto is = [&token](Token found) {
    token = found;
    return true;
  };
  switch (first) {
    case '"':
      is_string_unread_ = true;
      return is(Token::kString);
    case '\'':
      return ReadString('\'', value_) && is(Token::kString);
    case '[':
      return is(Token::kBeginArray);
    case '{':
      return is(Token::kBeginObject);
    case 't':
      return ReadWord("rue") && is(Token::kTrue);
    case 'f':
      return ReadWord("alse") && is(Token::kFalse);
    case 'n':
      return ReadWord("ull") && is(Token::kNull);
    case 'N':
    case 'I':
      value_.text = first == 'N' ? "NaN" : "Infinity";
      return ReadWord(value_.text.substr(1)) && dialect_ == Dialect::kSchema ? is(Token::kReal)
                                                                             : Fail();
    case '+':
      return ReadInfinity(/*is_negative=*/false) && is(Token::kReal);
    case '-':
      if (!IsJsonDigit(Peek())) return ReadInfinity(/*is_negative=*/true) && is(Token::kReal);
      return ReadNumber(token);
    default:
      if (IsJsonDigit(first)) return ReadNumber(token);
      return first >= 0 && u_isJavaIDStart(first) != 0 ? RejectWord() : Fail();
  }
}

bool JsonReader::Enter(Token token) {
  token_ = token;
  if (token != Token::kBeginObject && token != Token::kBeginArray) return token != Token::kEnd;
  levels_.push_back({.is_object = token == Token::kBeginObject});
  return levels_.size() <= kDeepestJson || Fail();
}

// After the opening quote.
bool JsonReader::ReadString(char quote, Spelling& string) {
  const char* const begin = next_;
  string = {};
  while (true) {
    const char* stop = next_;
    while (stop != end_ && !kStopsString.at(static_cast<unsigned char>(*stop))) ++stop;
    next_ = stop;
    const int c = Take();
    if (c == quote) {
      string.text = {begin, stop};
      return true;
    }
    if (c == '\\') {
      string.has_escapes = true;
      if (!ReadEscape()) return Fail();
    } else if (c < 0 || (c < ' ' && dialect_ != Dialect::kHive)) {
      return Fail();
    }
  }
}

bool JsonReader::ReadEscape() {
  const int letter = Take();
  if (letter != 'u') return letter < 0x80 && kEscapeLetters.contains(static_cast<char>(letter));
  for (int i = 0; i < 4; ++i) {
    const int digit = Take();
    if (digit < 0 || digit >= 0x80 || u_isxdigit(digit) == 0) return false;
  }
  return true;
}

// After its first character, with a digit there or next.
bool JsonReader::ReadNumber(Token& token) {
  const char* const begin = next_ - 1;
  const char* const whole = *begin == '-' ? next_ : begin;
  next_ = whole + 1;
  if (*whole == '0' && IsJsonDigit(Peek())) return Fail();
  std::size_t digits = 1 + SkipDigits();
  const char* const after_whole = next_;
  const auto read_digits = [&] {
    const std::size_t more = SkipDigits();
    digits += more;
    if (more > 0) return true;
    // Jackson has a slower way for a number that begins with 0, which consumes the culprit.
    if (*whole == '0' || Peek() < 0) {
      Take();
    } else {
      next_ = after_whole + 1;
    }
    return Fail();
  };
  if (Peek() == '.') {
    ++next_;
    if (!read_digits()) return false;
  }
  if (Peek() == 'e' || Peek() == 'E') {
    ++next_;
    if (Peek() == '+' || Peek() == '-') ++next_;
    if (!read_digits()) return false;
  }
  value_.text = {begin, next_};
  token = next_ == after_whole ? Token::kInteger : Token::kReal;
  if (levels_.empty() && Peek() >= 0 && !IsJsonBlank(Take())) return Fail();
  return digits <= kMostJsonDigits || Fail();
}

// After a sign.
bool JsonReader::ReadInfinity(bool is_negative) {
  if (is_negative && Peek() == '.') return Fail();
  if (Take() != 'I') return Fail();
  const int second = Take();
  if (second != 'N' && second != 'n') return Fail();
  value_.text = is_negative ? "-Infinity" : "Infinity";
  return (ReadWord(second == 'N' ? "F" : "finity") && dialect_ == Dialect::kSchema) || Fail();
}

bool JsonReader::ReadWord(std::string_view rest) {
  for (const char letter : rest) {
    if (Peek() != letter) return RejectWord();
    ++next_;
  }
  return Peek() < '0' || Peek() == '}' || WordCharacterSize() == 0 || RejectWord();
}

bool JsonReader::RejectWord() {
  while (const std::size_t size = WordCharacterSize()) next_ += size;
  return Fail();
}

int JsonReader::Take() {
  const int byte = Peek();
  if (byte < 0) return byte;
  if (byte < 0x80) return *next_++;
  UChar32 character = 0;
  std::size_t size = 0;
  U8_NEXT_UNSAFE(next_, size, character);
  next_ += size;
  return character;
}

int JsonReader::TakeAfterBlanks() {
  while (IsJsonBlank(Peek())) ++next_;
  return Take();
}

std::size_t JsonReader::SkipDigits() {
  const char* const begin = next_;
  while (IsJsonDigit(Peek())) ++next_;
  return next_ - begin;
}

// Of the next character, if a name in Java could have it. Otherwise 0.
std::size_t JsonReader::WordCharacterSize() const {
  if (next_ == end_) return 0;
  UChar32 character = 0;
  std::size_t size = 0;
  U8_NEXT_UNSAFE(next_, size, character);
  return U_IS_BMP(character) && u_isJavaIDPart(character) != 0 ? size : 0;
}

std::string_view JsonReader::Decode(Spelling string) {
  if (!string.has_escapes) return string.text;
  decoded_.clear();
  std::string_view rest = string.text;
  for (std::size_t at = 0; (at = rest.find('\\')) != std::string_view::npos;) {
    decoded_ += rest.substr(0, at);
    rest.remove_prefix(at);
    if (rest[1] != 'u') {
      decoded_ += kEscapedBytes[kEscapeLetters.find(rest[1])];
      rest.remove_prefix(2);
      continue;
    }
    UChar32 character = EscapedUnit(rest);
    rest.remove_prefix(6);
    if (U16_IS_LEAD(character) && U16_IS_TRAIL(EscapedUnit(rest))) {
      character = U16_GET_SUPPLEMENTARY(character, EscapedUnit(rest));
      rest.remove_prefix(6);
    }
    std::array<char, U8_MAX_LENGTH> bytes{};
    std::size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, character);
    decoded_.append(bytes.data(), size);
  }
  return decoded_ += rest;
}

std::size_t FindLoneSurrogate(std::string_view text) {
  std::size_t at = text.find('\xED');
  while (at != std::string_view::npos && static_cast<unsigned char>(text[at + 1]) < 0xA0)
    at = text.find('\xED', at + 1);
  return at;
}

std::string ReplaceLoneSurrogates(std::string_view text) {
  std::string valid;
  for (std::size_t at = 0; (at = FindLoneSurrogate(text)) != std::string_view::npos;) {
    valid.append(text.substr(0, at)) += '?';
    text.remove_prefix(at + 3);
  }
  return valid += text;
}

}  // namespace skep::query
