#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <simdjson.h>

#include "skep/base/text.h"
#include "skep/query/syntax/grammar.h"

namespace skep::query {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr auto kIntervalUnits = std::to_array<std::string_view>(
    {"year", "month", "day", "hour", "minute", "second", "week", "millisecond", "microsecond"});

struct NumberToken {
  std::string_view whole;
  std::string_view fraction;
  std::string_view exponent;  // With its letter.
  std::string suffix;
  std::string_view number;  // All but the suffix.
  bool has_point = false;
};

std::string_view TakeWhile(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<NumberToken> ScanNumber(const std::string_view text) {
  constexpr auto kSuffixes = std::to_array<std::string_view>({"", "d", "f", "bd", "l", "s", "y"});
  std::string_view rest = text;
  NumberToken token{.whole = TakeWhile(rest, kDigits), .has_point = rest.starts_with('.')};
  if (token.has_point) {
    rest.remove_prefix(1);
    token.fraction = TakeWhile(rest, kDigits);
  }
  if (token.whole.empty() && token.fraction.empty()) return std::nullopt;
  if (rest.starts_with('e') || rest.starts_with('E')) {
    std::string_view after = rest.substr(rest.find_first_of("+-") == 1 ? 2 : 1);
    if (!TakeWhile(after, kDigits).empty())
      token.exponent = rest.substr(0, rest.size() - after.size());
    rest.remove_prefix(token.exponent.size());
  }
  token.number = text.substr(0, text.size() - rest.size());
  token.suffix =
      ToLower(TakeWhile(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"));
  const bool is_integer = !token.has_point && token.exponent.empty();
  if (!std::ranges::contains(std::span(kSuffixes).first(is_integer ? 7 : 4), token.suffix))
    return std::nullopt;
  return token;
}

template <typename T>
bool Holds(std::string_view text) {
  T value{};
  return std::from_chars(text.begin(), text.end(), value).ec == std::errc();
}

// False if it has too many digits.
bool MakeDecimal(const NumberToken& token, bool negative, Node& node) {
  std::string_view exponent = token.exponent.substr(token.exponent.empty() ? 0 : 1);
  if (exponent.starts_with('+')) exponent.remove_prefix(1);
  const auto shift = exponent.empty() ? 0 : ParseInteger(exponent);
  constexpr std::int64_t kFarthest = 1000;
  if (!shift || *shift < -kFarthest || *shift > kFarthest) return false;
  std::int64_t scale = std::ssize(token.fraction) - *shift;
  std::string digits = fmt::format("{}{}", token.whole, token.fraction);
  if (scale < 0) digits.append(-std::exchange(scale, 0), '0');
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
  const std::int64_t precision = std::max(std::ssize(digits), scale);
  if (precision > kMostDigits) return false;
  if (scale > 0) {
    digits.insert(0, std::max<std::int64_t>(scale + 1 - std::ssize(digits), 0), '0');
    digits.insert(digits.size() - scale, ".");
  }
  node.type = SqlType::Decimal(static_cast<int>(precision), static_cast<int>(scale));
  node.text = (negative ? "-" : "") + digits;
  return true;
}

Result<Node> ReadNumber(Lexer& lexer) {
  Node node{.at = lexer, .is = Node::Is::kLiteral};
  const bool negative = lexer.Accept("-");
  const NumberToken token = *ScanNumber(lexer.rest());
  lexer.Advance(token.number.size() + token.suffix.size());
  node.text = fmt::format("{}{}", negative ? "-" : "", token.number);
  const std::string& suffix = token.suffix;
  const auto fits = [&](Kind kind, bool holds) {
    node.type = kind;
    if (holds && node.type.is_integral()) node.text = std::to_string(*ParseInteger(node.text));
    return holds;
  };
  const auto typed = [&] {
    if (suffix == "y") return fits(Kind::kTinyInt, Holds<std::int8_t>(node.text));
    if (suffix == "s") return fits(Kind::kSmallInt, Holds<std::int16_t>(node.text));
    if (suffix == "l") return fits(Kind::kBigInt, Holds<std::int64_t>(node.text));
    if (suffix == "f") return fits(Kind::kFloat, Holds<float>(node.text));
    if (suffix == "d" || (suffix.empty() && !token.exponent.empty()))
      return fits(Kind::kDouble, Holds<double>(node.text));
    return (suffix.empty() && !token.has_point &&
            (fits(Kind::kInt, Holds<std::int32_t>(node.text)) ||
             fits(Kind::kBigInt, Holds<std::int64_t>(node.text)))) ||
           MakeDecimal(token, negative, node);
  };
  if (!typed()) return node.at.Reject("this number is out of its type's range");
  return node;
}

bool AtPrefixedString(const Lexer& lexer, std::string_view prefix) {
  return EqualsIgnoreCase(lexer.PeekWord(), prefix) && lexer.rest().find_first_of("'\"") == 1;
}

bool AtText(const Lexer& lexer) { return lexer.AtString() || AtPrefixedString(lexer, "r"); }

// Strings that follow each other are one.
Result<std::string> ReadText(Lexer& lexer) {
  std::string text;
  while (AtText(lexer)) {
    if (lexer.AtString()) {
      SKEP_ASSIGN(const std::string part, lexer.String("a text"));
      text += part;
      continue;
    }
    const std::size_t end = lexer.rest().find(lexer.rest()[1], 2);
    if (end == std::string_view::npos) return lexer.Reject("this quote is never closed");
    const std::string_view raw = lexer.rest().substr(2, end - 2);
    if (!simdjson::validate_utf8(raw)) return lexer.Reject("this string is not valid UTF-8");
    text += raw;
    lexer.Advance(end + 1);
  }
  return text;
}

Result<Node> ReadBinary(Lexer& lexer) {
  Node node{.at = lexer, .is = Node::Is::kLiteral, .type = Kind::kBinary};
  lexer.Advance(1);
  SKEP_ASSIGN(node.text, lexer.String("hexadecimal digits"));
  if (node.text.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
    return node.at.Reject("a binary literal has only hexadecimal digits");
  node.text.insert(0, node.text.size() % 2, '0');
  return node;
}

// Its index among kIntervalUnits.
std::optional<std::size_t> UnitAt(const Lexer& lexer) {
  std::string word = ToLower(lexer.PeekWord());
  if (word.ends_with('s')) word.pop_back();
  const auto* found = std::ranges::find(kIntervalUnits, word);
  if (found == kIntervalUnits.end()) return std::nullopt;
  return found - kIntervalUnits.begin();
}

bool AtIntervalValue(Lexer lexer) {
  if (!lexer.Accept("+")) lexer.Accept("-");
  return lexer.AtString() || ScanNumber(lexer.rest());
}

Result<std::string> ReadIntervalValue(Lexer& lexer) {
  const bool negative = !lexer.Accept("+") && lexer.Accept("-");
  std::string value;
  if (lexer.AtString()) {
    SKEP_ASSIGN(value, lexer.String("an interval"));
  } else {
    value = ScanNumber(lexer.rest())->number;
    lexer.Advance(value.size());
  }
  if (!negative) return value;
  return value.starts_with('-') ? value.substr(1) : "-" + value.substr(value.starts_with('+'));
}

Result<Node> ReadInterval(const Lexer& at, Lexer& lexer) {
  std::vector<Node> parts;
  const auto take_word = [&] {
    parts.push_back(TextLiteral(lexer, ToLower(lexer.PeekWord())));
    lexer.Advance(lexer.PeekWord().size());
  };
  while (AtIntervalValue(lexer)) {
    Lexer ahead = lexer;
    SKEP_ASSIGN(std::string value, ReadIntervalValue(ahead));
    // In INTERVAL 1 DAY + 2, the number is an operand.
    if (!parts.empty() && !UnitAt(ahead)) break;
    parts.push_back(TextLiteral(std::exchange(lexer, ahead), std::move(value)));
    if (!UnitAt(lexer)) break;
    take_word();
    if (!lexer.At("TO")) continue;
    take_word();
    if (!UnitAt(lexer)) return lexer.Expected("a unit of time");
    take_word();
  }
  return MakeNode(at, Node::Is::kCall, "interval literal", std::move(parts));
}

Result<SqlType> ReadIntervalType(Lexer& lexer) {
  const auto read_unit = [&]() -> Result<TimeUnit> {
    const auto unit = UnitAt(lexer);
    if (!unit || *unit > std::to_underlying(TimeUnit::kSecond))
      return lexer.Expected("a unit from YEAR to SECOND");
    lexer.Advance(lexer.PeekWord().size());
    return static_cast<TimeUnit>(*unit);
  };
  SKEP_ASSIGN(const TimeUnit first, read_unit());
  if (!lexer.Accept("TO")) return SqlType::Interval(first, first);
  const Lexer at = lexer;
  SKEP_ASSIGN(const TimeUnit last, read_unit());
  if (last <= first || (first <= TimeUnit::kMonth) != (last <= TimeUnit::kMonth))
    return at.Reject("no interval has these units");
  return SqlType::Interval(first, last);
}

}  // namespace

Node TextLiteral(const Lexer& at, std::string text) {
  return {.at = at, .is = Node::Is::kLiteral, .text = std::move(text), .type = Kind::kString};
}

bool AtNumber(Lexer lexer) {
  if (lexer.rest().starts_with('-')) lexer.Advance(1);
  return ScanNumber(lexer.rest()).has_value();
}

Result<std::optional<Node>> ReadLiteral(Lexer& lexer) {
  const Lexer at = lexer;
  if (AtNumber(lexer)) return ReadNumber(lexer);
  if (AtText(lexer)) {
    SKEP_ASSIGN(std::string text, ReadText(lexer));
    return TextLiteral(at, std::move(text));
  }
  if (AtPrefixedString(lexer, "x")) return ReadBinary(lexer);
  const std::string word = ToLower(lexer.PeekWord());
  Lexer after = lexer;
  after.Advance(word.size());
  if (word == "null" || word == "true" || word == "false") {
    lexer = after;
    return Node{.at = at,
                .is = Node::Is::kLiteral,
                .text = word,
                .type = word == "null" ? Kind::kNull : Kind::kBoolean};
  }
  if (word == "interval" && AtIntervalValue(after)) return ReadInterval(at, lexer = after);
  if (!AtText(after)) return std::nullopt;
  if (word == "time")
    return at.Reject(fmt::format("the type {} is not supported", at.PeekWord()), "use TIMESTAMP");
  const bool is_zoneless = word == "date" || word == "timestamp_ntz";
  if (!is_zoneless && word != "timestamp" && word != "timestamp_ltz" && word != "timestamptz")
    return std::nullopt;
  SKEP_ASSIGN(std::string text, ReadText(lexer = after));
  return MakeCall(at, is_zoneless ? word + " literal" : "timestamp literal",
                  TextLiteral(at, std::move(text)));
}

Result<SqlType> ReadCastType(Lexer& lexer) {
  // Besides a table's types: Spark's VOID, and DuckDB's names for some.
  constexpr auto kOtherNames = std::to_array<std::pair<std::string_view, Kind>>({
      {"VOID", Kind::kNull},
      {"BLOB", Kind::kBinary},
      {"BOOL", Kind::kBoolean},
      {"TEXT", Kind::kString},
      {"TIMESTAMPTZ", Kind::kTimestamp},
      {"VARCHAR", Kind::kString},
  });
  if (lexer.Accept("INTERVAL")) return ReadIntervalType(lexer);
  for (const auto& [name, kind] : kOtherNames) {
    if (!lexer.At("VARCHAR (") && lexer.Accept(name)) return SqlType(kind);
  }
  // As in Spark, a cast to CHAR or VARCHAR is one to STRING.
  SKEP_ASSIGN(const Type type, ParseType(lexer));
  return SqlType::Of(type);
}

}  // namespace skep::query
