#include "skep/schema/lexer.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <simdjson.h>

#include "skep/base/text.h"

namespace skep {
namespace {

constexpr std::string_view kBlanks = " \t\r\n\f";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool IsWordByte(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool StartsCharacter(char c) { return (static_cast<std::uint8_t>(c) & 0xC0U) != 0x80U; }

// The length of the blank or comment that starts `text`. A comment that never ends has none.
std::size_t GapLength(std::string_view text) {
  if (text.starts_with("--")) return std::min(text.find_first_of("\r\n"), text.size());
  if (text.starts_with("/*")) {
    const auto end = text.find("*/", 2);
    return end == std::string_view::npos ? 0 : end + 2;
  }
  return !text.empty() && kBlanks.contains(text.front()) ? 1 : 0;
}

bool StartsWithDigits(std::string_view text, std::size_t count, std::string_view digits) {
  return text.size() >= count &&
         text.substr(0, count).find_first_not_of(digits) == std::string_view::npos;
}

// Moves the escape that follows a backslash from `text` to `value`. False if it is not valid.
bool TakeEscape(std::string_view& text, std::string& value) {
  constexpr std::size_t kUnicodeLength = 5;
  if (text.starts_with('u')) {
    // These are JSON's escapes too, surrogate pairs included.
    std::size_t length = kUnicodeLength;
    const bool high = text.size() > 2 && (text[1] == 'd' || text[1] == 'D') &&
                      std::string_view("89abAB").contains(text[2]);
    if (high) length += 1 + kUnicodeLength;
    simdjson::dom::parser parser;
    std::string_view decoded;
    const std::string literal = fmt::format(R"("\{}")", text.substr(0, length));
    if (parser.parse(literal).get(decoded) != simdjson::SUCCESS) return false;
    value += decoded;
    text.remove_prefix(length);
    return true;
  }
  if (StartsWithDigits(text, 3, "01234567")) {
    int byte = 0;
    std::from_chars(text.begin(), text.begin() + 3, byte, 8);
    value += static_cast<char>(byte);
    text.remove_prefix(3);
    return byte <= 0x7F;
  }
  // Spark reads a character there, and Hive a U.
  if (text.starts_with('U') && StartsWithDigits(text.substr(1), 8, "0123456789abcdefABCDEF"))
    return false;
  if (text.empty()) return false;
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kBytes("\0\b\n\r\t\x1A", kLetters.size());
  const auto known = kLetters.find(text.front());
  // Hive keeps the backslash before LIKE's wildcards.
  if (text.front() == '%' || text.front() == '_') value += '\\';
  value += known == std::string_view::npos ? text.front() : kBytes[known];
  text.remove_prefix(1);
  return true;
}

// Where the first value of a SET may begin in `line`; npos if none does. A SET before `offset`
// counts only if a setting follows it, since ALTER TABLE has that word too.
std::size_t FindSettingValue(std::string_view line, std::size_t offset) {
  constexpr std::string_view kSet = "set";
  for (std::size_t at = 0; at + kSet.size() < line.size(); ++at) {
    const std::size_t end = at + kSet.size();
    if (!EqualsIgnoreCase(line.substr(at, kSet.size()), kSet) || IsWordByte(line[end]) ||
        (at > 0 && IsWordByte(line[at - 1])))
      continue;
    const std::string_view rest = Trim(line.substr(end));
    const std::string_view after_word =
        Trim({std::ranges::find_if_not(rest, IsWordByte), rest.end()});
    const bool has_key = after_word.size() < rest.size() && after_word.find_first_of(".:=") == 0;
    if (at >= offset || has_key) return end;
  }
  return std::string_view::npos;
}

// The text around `offset` on its line, and a caret under it.
std::string Excerpt(std::string_view line, std::size_t offset) {
  constexpr std::size_t kReach = 60;
  std::size_t begin = offset - std::min(offset, kReach);
  std::size_t end = std::min(line.size(), offset + kReach);
  while (begin < offset && !StartsCharacter(line[begin])) ++begin;
  while (end > offset && end < line.size() && !StartsCharacter(line[end])) --end;
  std::string shown(line.substr(begin, end - begin));
  std::ranges::replace_if(shown, [](std::uint8_t c) { return c < ' ' || c == 0x7F; }, ' ');
  const auto indent = std::ranges::count_if(line.substr(begin, offset - begin), StartsCharacter);
  return fmt::format("    {}\n    {:{}}^", shown, "", indent);
}

}  // namespace

Lexer::Lexer(std::string_view text, ErrorCode code, const Origin* origin)
    : text_(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)),
      rest_(text_),
      shown_(text_),
      code_(code),
      origin_(origin) {
  Advance(0);
}

int Lexer::line() const {
  return origin_ != nullptr ? origin_->Locate(text_.size() - rest_.size()).line_ : line_;
}

void Lexer::Advance(std::size_t bytes) {
  while (const std::size_t gap = GapLength(rest_.substr(bytes))) bytes += gap;
  line_ += static_cast<int>(std::ranges::count(rest_.substr(0, bytes), '\n'));
  rest_.remove_prefix(bytes);
}

std::string_view Lexer::PeekWord() const {
  return {rest_.begin(), std::ranges::find_if_not(rest_, IsWordByte)};
}

bool Lexer::Accept(std::string_view phrase) {
  Lexer ahead = *this;
  for (const std::string_view token : Split(phrase, ' ')) {
    const bool matches = IsWordByte(token.front()) ? EqualsIgnoreCase(ahead.PeekWord(), token)
                                                   : ahead.rest_.starts_with(token);
    if (!matches) return false;
    ahead.Advance(token.size());
  }
  *this = ahead;
  return true;
}

Result<void> Lexer::Expect(std::string_view phrase) {
  if (Accept(phrase)) return {};
  return Expected(IsWordByte(phrase.front()) ? std::string(phrase) : Quote(phrase));
}

Result<std::string> Lexer::Identifier(std::string_view what) {
  std::string name(PeekWord());
  if (!name.empty()) {
    Advance(name.size());
    return name;
  }
  if (!rest_.starts_with('`')) return Expected(what);
  std::string_view text = rest_.substr(1);
  for (; !text.starts_with('`') || text.starts_with("``");
       text.remove_prefix(text.starts_with('`') ? 2 : 1)) {
    if (text.empty()) return Reject("this backtick is never closed");
    name += text.front();
  }
  if (name.empty()) return Reject("a name cannot be empty");
  if (!simdjson::validate_utf8(name)) return Reject("this name is not valid UTF-8");
  Advance(rest_.size() - text.size() + 1);
  return name;
}

Result<std::string> Lexer::String(std::string_view what) {
  if (!AtString()) return Expected(fmt::format("{} in quotes", what));
  const char quote = rest_.front();
  std::string value;
  std::string_view text = rest_.substr(1);
  while (true) {
    if (text.empty()) return Reject("this quote is never closed");
    const char c = text.front();
    text.remove_prefix(1);
    if (c == quote) {
      if (!text.starts_with(quote)) break;
      text.remove_prefix(1);
    }
    if (c != '\\') {
      value += c;
    } else if (!TakeEscape(text, value)) {
      return Reject("this string has an invalid escape",
                    R"(escapes are \000 to \177 and \uXXXX; write \\ for a backslash)");
    }
  }
  if (!simdjson::validate_utf8(value)) return Reject("this string is not valid UTF-8");
  Advance(rest_.size() - text.size());
  return value;
}

Result<int> Lexer::Integer(std::string_view what, int least, int most) {
  const std::optional<std::int64_t> number = ParseInteger(PeekWord());
  if (!number || *number < least || *number > most) {
    return Expected(fmt::format("{} from {} to {}", what, least, most));
  }
  Advance(PeekWord().size());
  return static_cast<int>(*number);
}

std::string_view Lexer::Bare(std::string_view stops) {
  const auto ends = [&](char c) { return kBlanks.contains(c) || stops.contains(c); };
  const std::string_view bare(rest_.begin(), std::ranges::find_if(rest_, ends));
  Advance(bare.size());
  return bare;
}

Failure Lexer::Reject(std::string message, std::string hint) const {
  const std::string_view before = text_.substr(0, text_.size() - rest_.size());
  if (origin_ != nullptr)
    return origin_->Locate(before.size()).Reject(std::move(message), std::move(hint));
  const std::size_t start = before.rfind('\n') + 1;
  const auto column = 1 + std::ranges::count_if(before.substr(start), StartsCharacter);
  Error error{.code = code_,
              .message = std::move(message),
              .at = fmt::format("line {}, column {}", line_, column),
              .hint = std::move(hint)};
  const std::size_t first = std::max(start, text_.size() - shown_.size());
  const std::string_view line = text_.substr(first, text_.find('\n', first) - first);
  const std::size_t offset = before.size() - first;
  if (const std::size_t value = FindSettingValue(line, offset); value > offset) {
    error.at += "\n" + Excerpt(line.substr(0, value), offset);
  } else {
    error.message = "a SET cannot stand inside another statement";
    error.hint = "look for a missing semicolon or quote before it";
  }
  return Failure(std::move(error));
}

Failure Lexer::Expected(std::string_view what, std::string hint) const {
  if (rest_.starts_with("/*")) return Reject("this comment is never closed");
  std::string_view found = PeekWord();
  if (found.empty()) found = rest_.substr(0, rest_.find_first_of(kBlanks));
  if (hint.empty() && !AtEnd() && static_cast<std::uint8_t>(rest_.front()) > 0x7F) {
    hint = "outside backticks and straight quotes, only ASCII is allowed; save scripts as UTF-8";
  }
  return Reject(fmt::format("expected {}, found {}", what, AtEnd() ? "the end" : Quote(found)),
                std::move(hint));
}

std::string QuoteIdentifier(std::string_view name) {
  if (!name.empty() && std::ranges::all_of(name, IsWordByte)) return std::string(name);
  return fmt::format("`{}`", fmt::join(Split(name, '`'), "``"));
}

}  // namespace skep
