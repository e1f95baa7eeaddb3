#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace skep::query {

// Reads JSON token by token, as Jackson does for Spark. simdjson cannot stand in: Jackson takes
// single quotes, raw control characters and half a surrogate pair, and never looks past the first
// value. And from_json reads on after an error, so it matters where each error leaves off.
//
// It keeps its buffers from one text to the next.
class JsonReader {
 public:
  enum class Token : std::uint8_t {
    kEnd,
    kBeginObject,
    kEndObject,
    kBeginArray,
    kEndArray,
    kName,
    kString,
    kInteger,
    kReal,
    kTrue,
    kFalse,
    kNull,
  };
  enum class Dialect : std::uint8_t {
    kHive,    // A string may have raw control characters.
    kSchema,  // For from_json: NaN and Infinity are numbers.
  };

  explicit JsonReader(Dialect dialect = Dialect::kHive) : dialect_(dialect) {}

  // Moves to the first token, if there is one. `text` is UTF-8, and must last while it is read.
  bool Open(std::string_view text);
  // False at the end, and from an error on. An error keeps the token.
  bool Next();
  bool NextBefore(Token end) { return Next() && token_ != end; }
  // From the beginning of an object or an array to its end. Stays at any other token.
  void SkipChildren();

  // These two are for a name. The first gives none if it has an escape. The second moves past the
  // member's value, and gives that as it is written.
  std::optional<std::string_view> PlainName() const;
  std::string_view SkipValue();

  Token token() const { return token_; }
  bool failed() const { return failed_; }
  bool Fail() {
    failed_ = true;
    return false;
  }
  void Recover() { failed_ = false; }

  // What these give lasts until the next call. Half a surrogate pair is encoded like a character.
  // Of the member that the token is, or is the value of. None in an array.
  std::optional<std::string_view> Name();
  // Of a string. It is only read now, so this may fail.
  std::string_view Text();
  // Of a number. Besides JSON's own: NaN, Infinity and -Infinity.
  std::string_view Number() const { return value_.text; }

 private:
  struct Spelling {
    std::string_view text;
    bool has_escapes = false;
  };
  struct Level {
    bool is_object = false;
    bool has_members = false;
    std::optional<Spelling> name;
  };

  // These return false after an error.
  bool ReadMember(int first);
  bool ReadValue(int first, Token& token);
  bool Enter(Token token);
  bool ReadString(char quote, Spelling& string);
  bool ReadEscape();
  bool ReadNumber(Token& token);
  bool ReadInfinity(bool is_negative);
  bool ReadWord(std::string_view rest);
  bool RejectWord();

  // These give -1 at the end.
  int Peek() const { return next_ == end_ ? -1 : static_cast<unsigned char>(*next_); }
  int Take();
  int TakeAfterBlanks();

  std::size_t SkipDigits();
  std::size_t WordCharacterSize() const;
  std::string_view Decode(Spelling string);

  Dialect dialect_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  const char* member_value_ = nullptr;
  Token token_ = Token::kEnd;
  Token after_name_ = Token::kEnd;
  bool is_string_unread_ = false;
  bool failed_ = false;
  Spelling value_;
  std::vector<Level> levels_;
  std::string decoded_;
};

// Where the first half of a surrogate pair is that stands alone, or npos. It has three bytes.
std::size_t FindLoneSurrogate(std::string_view text);
// Makes a reader's text valid UTF-8 as Java does, with a question mark for each of those.
std::string ReplaceLoneSurrogates(std::string_view text);

}  // namespace skep::query
