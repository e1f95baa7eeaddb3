#include "skep/query/functions/times/java_pattern.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/call.h"
#include "skep/query/functions/text/characters.h"

namespace skep::query {
namespace {

using PatternItem = JavaPattern::Item;

constexpr std::size_t kAnyDigits = 19;
constexpr int kDeepestSection = 32;

Failure BadPattern(std::string_view pattern, std::string_view cause, std::string hint = {}) {
  return Refuse(fmt::format("the time pattern {} {}", Quote(pattern), cause), std::move(hint));
}

// Zero for a letter that is not taken.
std::size_t MostRepeats(char letter, JavaPattern::Use use) {
  const auto is_in = [letter](std::string_view letters) { return letters.contains(letter); };
  if (is_in("GEQq")) return use == JavaPattern::Use::kPrinting ? 4 : 0;
  if (is_in("dHhKkms")) return 2;
  if (is_in("ML")) return 4;
  if (is_in("XxZ")) return 5;
  switch (letter) {
    case 'a':
      return 1;
    case 'D':
      return 3;
    case 'y':
      return 6;
    case 'S':
      return 9;
    default:
      return 0;
  }
}

std::string HintForLetter(char letter) {
  if (letter == 'Y') return "write yyyy for the year; Spark refuses Y too";
  if (letter == 'u' || letter == 'e') return "use weekday() or dayofweek()";
  if (letter == 'w') return "use weekofyear()";
  if (letter == 'z' || letter == 'V' || letter == 'O') return "write XXX for an offset";
  return "put plain text in single quotes, as in yyyy-MM-dd'T'HH";
}

Result<PatternItem> FieldItem(std::string_view pattern, char letter, std::size_t count,
                              JavaPattern::Use use) {
  const std::size_t most = MostRepeats(letter, use);
  if (count > most || (letter == 'Z' && count == 4)) {
    const bool only_prints = most == 0 && MostRepeats(letter, JavaPattern::Use::kPrinting) != 0;
    return BadPattern(
        pattern,
        fmt::format("has {}, which is not supported{}", Quote(std::string(count, letter)),
                    only_prints ? " for parsing" : ""),
        most == 0 && !only_prints ? HintForLetter(letter) : "");
  }
  PatternItem item{.letter = letter, .count = count, .fewest = count};
  if (letter == 'S') {
    item.fewest = 1;
    item.most = count;
  } else if (letter == 'D' && count > 1) {
    item.most = 3;
  } else if (letter == 'y' || (count <= 2 && std::string_view("MLQqDdHhKkms").contains(letter))) {
    item.most = count == 2 ? 2 : kAnyDigits;
  }
  return item;
}

// `rest` begins with a quote. Two quotes stand for one.
std::optional<std::string> TakeQuotedPart(std::string_view& rest) {
  std::string literal;
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == '\'' && rest.substr(++i, 1) != "'") {
      rest.remove_prefix(i);
      return literal.empty() ? "'" : literal;
    }
    literal += rest[i];
  }
  return std::nullopt;
}

// In yyyyMMdd, the year leaves four digits to the numbers of fixed width that touch it.
void ReserveDigits(std::vector<PatternItem>& items) {
  PatternItem* leader = nullptr;
  for (PatternItem& item : items) {
    const bool is_fixed = item.fewest == item.most;
    if (item.most == 0 || (item.letter == 'S' && !is_fixed)) {
      leader = nullptr;
    } else if (leader != nullptr && is_fixed) {
      leader->reserved += item.most;
    } else {
      if (leader != nullptr) leader->reserved = 0;
      leader = &item;
    }
  }
}

}  // namespace

Result<JavaPattern> JavaPattern::Compile(std::string_view pattern, Use use) {
  // Spark takes such a pattern apart by other rules.
  if (use == Use::kParsing && pattern.contains('S') && pattern.contains("''"))
    return BadPattern(pattern, "has both S and '', which is not supported for parsing");
  JavaPattern made;
  int depth = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    const char c = rest[0];
    if (c == '\'') {
      auto literal = TakeQuotedPart(rest);
      if (!literal) return BadPattern(pattern, "has a quote that is not closed");
      made.items_.push_back({.literal = *std::move(literal)});
      continue;
    }
    std::size_t count = 1;
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '{' || c == '}' || c == '#') {
      count = std::min(rest.find_first_not_of(c), rest.size());
      SKEP_ASSIGN(made.items_.emplace_back(), FieldItem(pattern, c, count, use));
      made.has_era_ |= c == 'G';
    } else if (c == '[' || c == ']') {
      depth += c == '[' ? 1 : -1;
      if (depth < 0) return BadPattern(pattern, "has a ] without a [");
      if (depth > kDeepestSection) return BadPattern(pattern, "has too many [");
      made.items_.push_back({.letter = c});
    } else {
      count = SkipCharacters(rest, 1);
      made.items_.push_back({.literal = std::string(rest.substr(0, count))});
    }
    rest.remove_prefix(count);
  }
  made.items_.insert(made.items_.end(), depth, {.letter = ']'});
  ReserveDigits(made.items_);
  return made;
}

bool JavaPattern::requires_offset() const {
  int depth = 0;
  for (const Item& item : items_) {
    if (item.letter == '[') ++depth;
    if (item.letter == ']') --depth;
    if (depth == 0 && std::string_view("XxZ").contains(item.letter)) return true;
  }
  return false;
}

}  // namespace skep::query
