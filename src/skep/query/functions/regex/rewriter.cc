#include "skep/query/functions/regex/rewriter.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <unicode/uchar.h>

#include "skep/query/functions/call.h"
#include "skep/query/functions/regex/pattern_reader.h"
#include "skep/query/functions/text/characters.h"

namespace skep::query {
namespace {

// A line ends with \n, \r, \r\n, U+0085, U+2028 or U+2029, and nothing lies within \r\n.
constexpr std::string_view kLineStart =
    R"((?!\z)(?:\A|(?<=[\n\x{85}\x{2028}\x{2029}])|(?<=\r)(?!\n)))";
constexpr std::string_view kLineEnd = R"((?=\z|[\r\x{85}\x{2028}\x{2029}]|(?<!\r)\n))";
constexpr std::string_view kLastLineEnd = R"((?=(?:\r\n|[\r\x{85}\x{2028}\x{2029}]|(?<!\r)\n)?\z))";
constexpr std::string_view kLineBreak = R"((?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}]))";
// Unlike \w, it knows the letters and digits of every script, and the marks that follow them.
constexpr std::string_view kWordBoundary =
    R"((?(?=\p{Mn})(?<=_)|(?(?=(?<=[\p{L}\p{Nd}_])|(?<=\p{Mn})(?<=[\p{L}\p{Nd}]\p{Mn}{1,254})))"
    R"((?![\p{L}\p{Nd}_])|(?=[\p{L}\p{Nd}_]))))";

constexpr int kNoMost = INT32_MAX;

// What a part of a pattern can match.
struct Reach {
  bool may_be_empty = true;
  bool has_choice = false;   // An alternative, or a repetition that varies.
  bool looks_ahead = false;  // What it does may depend on text after its match.
};

struct Repetition {
  int least = 1;
  int most = 1;
  std::string_view manner;  // "", "?" or "+".
};

class RegexRewriter {
 public:
  explicit RegexRewriter(std::string_view pattern) : in_(pattern) { out_.groups.emplace_back(); }

  Result<RewrittenRegex> Run() && {
    SKEP_ASSIGN(const Reach reach, Alternatives());
    if (in_.Peek() == ')') return Refuse("a ) has no (");
    for (const std::size_t number : references_) {
      if (!out_.groups[number].is_sure())
        return Refuse("it refers back into a repetition or a lookaround");
    }

    // Only such a pattern can match from within a pair.
    out_.sees_halves |= looks_behind_pair_ && (reach.may_be_empty || has_dot_);
    if (!is_literal_) out_.literal.clear();
    return std::move(out_);
  }

 private:
  std::span<RewrittenRegex::Group> GroupsFrom(std::size_t first) {
    return std::span(out_.groups).subspan(first);
  }

  Result<Reach> Alternatives() {
    const std::size_t first_group = out_.groups.size();
    SKEP_ASSIGN(Reach reach, Sequence());
    if (in_.Peek() != '|') return reach;
    while (in_.Accept(U"|")) {
      out_.pcre += '|';
      SKEP_ASSIGN(const Reach other, Sequence());
      reach.may_be_empty |= other.may_be_empty;
      reach.looks_ahead |= other.looks_ahead;
    }
    for (auto& group : GroupsFrom(first_group)) group.is_avoidable = true;
    is_literal_ = false;
    reach.has_choice = true;
    return reach;
  }

  Result<Reach> Sequence() {
    Reach reach;
    while (in_.Peek() != '|' && in_.Peek() != ')' && in_.Peek() != PatternReader::kEnd) {
      SKEP_ASSIGN(const Reach part, Term());
      reach.may_be_empty &= part.may_be_empty;
      reach.has_choice |= part.has_choice;
      reach.looks_ahead |= part.looks_ahead;
    }
    return reach;
  }

  bool IsAtRepetition() const { return std::u32string_view(U"*+?{").contains(in_.Peek()); }

  Result<Repetition> TakeRepetition() {
    Repetition times;
    if (const char32_t mark = in_.Take(); mark != '{') {
      times = {.least = mark == '+' ? 1 : 0, .most = mark == '?' ? 1 : kNoMost};
    } else {
      const auto least = in_.TakeNumber(10, 1, kNoMost);
      const auto most = in_.Accept(U",") ? in_.TakeNumber(10, 1, kNoMost) : least;
      if (!least || !in_.Accept(U"}") || least > most.value_or(kNoMost))
        return Refuse(
            R"(a { does not begin a count such as {2,3}; write '\\{' for the brace itself)");
      if (most > UINT16_MAX) return Refuse("a count is above 65535");
      times = {.least = *least, .most = most.value_or(kNoMost)};
    }
    times.manner = in_.Accept(U"?") ? "?" : in_.Accept(U"+") ? "+" : "";
    return times;
  }

  // An atom, with its repetition.
  Result<Reach> Term() {
    if (IsAtRepetition()) {
      return Refuse(fmt::format(R"(a {0} has nothing to repeat; write '\\{0}' for the sign itself)",
                                static_cast<char>(in_.Peek())));
    }
    const std::size_t start = out_.pcre.size();
    const bool captures =
        in_.Peek() == '(' && (in_.Peek(1) != '?' || (in_.Peek(2) == '<' && u_isalpha(in_.Peek(3))));
    const std::size_t first_group = out_.groups.size();
    const bool is_line_break = in_.Peek() == '\\' && in_.Peek(1) == 'R';
    const int earlier_breaks = line_breaks_;
    SKEP_ASSIGN(const Reach atom, Atom());
    if (!IsAtRepetition()) return atom;
    if (out_.pcre.size() == start) return Refuse("flags cannot be repeated");
    if (!is_line_break && line_breaks_ != earlier_breaks)
      return Refuse("it repeats a group with \\R");
    SKEP_ASSIGN(const Repetition times, TakeRepetition());
    const bool loops = times.most > 1;
    const bool is_counted = times.least > 1 || (loops && times.most != kNoMost);
    if (atom.may_be_empty && is_counted) return Refuse("it counts a part that may be empty");
    if (!lookbehinds_.empty() && atom.has_choice)
      return Refuse("a lookbehind repeats a group of varying length");
    // Java never goes back into one round of a possessive repetition, or of \R.
    const bool is_atomic = times.manner == "+" || is_line_break;
    if (is_atomic || atom.may_be_empty)
      out_.pcre.insert(start, is_atomic ? "(?>" : "(?:").append(")");
    out_.pcre += fmt::format("{{{},{}}}{}", times.least,
                             times.most == kNoMost ? "" : std::to_string(times.most), times.manner);
    for (auto& group : GroupsFrom(first_group)) {
      const bool is_inner = !captures || &group != &out_.groups[first_group];
      group.is_sticky |=
          is_atomic ||
          (loops && (atom.may_be_empty || group.is_repeated || (is_inner && !atom.has_choice)));
      group.is_repeated |= loops && !is_inner;
      group.is_avoidable |= times.least != times.most || times.most == 0;
    }
    is_literal_ = false;
    return Reach{.may_be_empty = atom.may_be_empty || times.least == 0,
                 .has_choice = atom.has_choice || times.least != times.most,
                 .looks_ahead = atom.looks_ahead || is_atomic};
  }

  Result<Reach> Atom() {
    const bool was_literal = std::exchange(is_literal_, false);
    if (in_.Accept(U"(")) return Group();
    if (const auto anchor = TakeAnchor()) {
      out_.pcre += *anchor;
      return Reach{.looks_ahead = *anchor != "\\A"};
    }
    if (in_.Accept(U"\\R")) {
      if (!lookbehinds_.empty()) return Refuse("a lookbehind has \\R");
      ++line_breaks_;
      out_.pcre += kLineBreak;
      return Reach{.may_be_empty = false};
    }
    if (in_.Peek() == '\\' && (in_.Peek(1) == 'k' || (in_.Peek(1) >= '1' && in_.Peek(1) <= '9')))
      return Reference();
    has_dot_ |= in_.Peek() == '.';
    SKEP_ASSIGN(icu::UnicodeSet set, in_.TakeCharacters());
    if (!lookbehinds_.empty()) NoteSetBehind(set);
    set.remove(0xD800, 0xDFFF);
    AppendSet(set);
    is_literal_ = was_literal && set.size() == 1;
    if (is_literal_) AppendCharacter(set.charAt(0), out_.literal);
    return Reach{.may_be_empty = false};
  }

  // Of a set that has just been read in a lookbehind, where Java steps back by halves. That does no
  // harm if it is a whole alternative, and takes every pair and every half, as in (?<=^|\D).
  void NoteSetBehind(const icu::UnicodeSet& set) {
    if (set.containsNone(0x10000, UCHAR_MAX_VALUE) && set.containsNone(0xD800, 0xDFFF)) return;
    looks_behind_pair_ = true;
    const bool is_alone = lookbehinds_.size() == 1 && lookbehinds_[0] == depth_ &&
                          std::string_view("=!|").contains(out_.pcre.back()) &&
                          (in_.Peek() == '|' || in_.Peek() == ')');
    out_.sees_halves |=
        !is_alone || !set.contains(0x10000, UCHAR_MAX_VALUE) || !set.contains(0xD800, 0xDFFF);
  }

  void AppendSet(icu::UnicodeSet set) {
    // PCRE2 is faster with the few characters that a class lacks.
    const bool is_negated =
        set.isEmpty() || (set.contains(UCHAR_MAX_VALUE) && !set.contains(0, 0xD7FF));
    if (is_negated) set.complement().remove(0xD800, 0xDFFF);
    out_.pcre += is_negated ? "[^" : "[";
    for (const auto range : set.ranges()) {
      out_.pcre += fmt::format("\\x{{{:X}}}", range.rangeStart);
      if (range.rangeEnd != range.rangeStart)
        out_.pcre += fmt::format("-\\x{{{:X}}}", range.rangeEnd);
    }
    out_.pcre += ']';
  }

  std::optional<std::string> TakeAnchor() {
    const bool is_unix = in_.flags.unix_lines;
    if (in_.flags.multiline && in_.Accept(U"^"))
      return std::string(is_unix ? R"((?!\z)(?<![^\n]))" : kLineStart);
    if (in_.flags.multiline && in_.Accept(U"$"))
      return std::string(is_unix ? R"((?![^\n]))" : kLineEnd);
    if (in_.Accept(U"^") || in_.Accept(U"\\A")) return "\\A";
    if (in_.Accept(U"$") || in_.Accept(U"\\Z"))
      return std::string(is_unix ? R"((?=\n?\z))" : kLastLineEnd);
    if (in_.Accept(U"\\z")) return "\\z";
    if (in_.Accept(U"\\b")) return std::string(kWordBoundary);
    if (!in_.Accept(U"\\B")) return std::nullopt;
    out_.has_negation = true;
    return fmt::format("(?!{})", kWordBoundary);
  }

  Result<Reach> Reference() {
    std::size_t number = 0;
    if (in_.Accept(U"\\k<")) {
      number = out_.GroupNamed(in_.TakeUntil('>').value_or(""));
    } else if (in_.Take(); in_.Peek() != 'k') {
      // It takes as many digits as make the number of a group that has begun.
      number = in_.Take() - '0';
      while (in_.Peek() >= '0' && in_.Peek() <= '9' &&
             number * 10 + (in_.Peek() - '0') < out_.groups.size())
        number = number * 10 + (in_.Take() - '0');
    }
    if (number == 0 || number >= out_.groups.size() || std::ranges::contains(open_groups_, number))
      return Refuse("it refers back to no group that has ended");
    if (in_.flags.ignores_case || !lookbehinds_.empty())
      return Refuse("it refers back to a group under (?i) or in a lookbehind");
    references_.push_back(number);
    out_.pcre += fmt::format("\\g{{{}}}", number);
    return Reach();
  }

  // After its (.
  Result<Reach> Group() {
    if (!in_.Accept(U"?")) return Capture("");
    if (in_.Accept(U">")) return Sealed("(?>");
    if (in_.Accept(U"=")) return Sealed("(?=");
    if (in_.Accept(U"!")) return Sealed("(?!");
    if (in_.Accept(U"<=")) return Sealed("(?<=");
    if (in_.Accept(U"<!")) return Sealed("(?<!");
    if (in_.Accept(U"<")) {
      const std::string name = in_.TakeUntil('>').value_or("");
      if (name.empty() || !IsAsciiText(name) || !u_isalpha(name[0]) ||
          !std::ranges::all_of(name, u_isalnum) || out_.GroupNamed(name) != 0)
        return Refuse(
            "a group's name must be new, begin with a letter, and have only letters and digits");
      return Capture(name);
    }
    const PatternReader::Flags outer = in_.flags;
    TakeFlags(true);
    if (in_.Accept(U"-")) TakeFlags(false);
    if (in_.Accept(U")")) return Reach();
    if (!in_.Accept(U":"))
      return Refuse("skep knows no such group, and only the flags i, u, m, s and d");
    auto reach = Body("(?:");
    in_.flags = outer;
    return reach;
  }

  void TakeFlags(bool to) {
    PatternReader::Flags& flags = in_.flags;
    const std::array all = {&flags.ignores_case, &flags.unicode_case, &flags.multiline,
                            &flags.dot_all, &flags.unix_lines};
    constexpr std::u32string_view kLetters = U"iumsd";
    while (kLetters.contains(in_.Peek())) *all[kLetters.find(in_.Take())] = to;
  }

  Result<Reach> Capture(std::string name) {
    if (out_.groups.size() > kMostRegexGroups)
      return Refuse(fmt::format("it has more than {} groups", kMostRegexGroups));
    open_groups_.push_back(out_.groups.size());
    out_.groups.push_back({.name = std::move(name)});
    auto reach = Body("(");
    open_groups_.pop_back();
    return reach;
  }

  // A lookaround or an atomic group, into which nothing backtracks.
  Result<Reach> Sealed(std::string_view opening) {
    const std::size_t first_group = out_.groups.size();
    const bool is_behind = opening.contains('<');
    const bool is_negative = opening.ends_with('!');
    if (is_behind) lookbehinds_.push_back(depth_ + 1);
    SKEP_ASSIGN(Reach reach, Body(opening));
    if (is_behind) lookbehinds_.pop_back();
    // There, PCRE2 hides the text that follows, and Java does not.
    if (is_behind && reach.has_choice && reach.looks_ahead)
      return Refuse(
          "a lookbehind of varying length has an anchor, a lookaround or a possessive part");
    out_.has_negation |= is_negative;
    for (auto& group : GroupsFrom(first_group)) {
      group.is_sticky = true;
      // Behind it, Java tries the shortest text first, and PCRE2 the longest.
      group.is_avoidable |= is_negative || (is_behind && reach.has_choice);
    }
    if (!opening.ends_with('>')) reach = {};
    reach.looks_ahead = true;
    return reach;
  }

  // Up to and with its ).
  Result<Reach> Body(std::string_view opening) {
    if (++depth_ > PatternReader::kMostDepth) return Refuse("its groups are nested too deeply");
    const PatternReader::Flags outer = in_.flags;
    out_.pcre += opening;
    SKEP_ASSIGN(const Reach reach, Alternatives());
    if (!in_.Accept(U")")) return Refuse("a ( is not closed");
    out_.pcre += ')';
    in_.flags = outer;
    --depth_;
    return reach;
  }

  PatternReader in_;
  RewrittenRegex out_;
  std::vector<std::size_t> open_groups_;
  std::vector<std::size_t> references_;
  int depth_ = 0;
  int line_breaks_ = 0;
  std::vector<int> lookbehinds_;  // The depths of those that are open.
  bool is_literal_ = true;
  bool has_dot_ = false;
  bool looks_behind_pair_ = false;
};

}  // namespace

std::size_t RewrittenRegex::GroupNamed(std::string_view name) const {
  const auto found = std::ranges::find(groups, name, &Group::name);
  return found == groups.end() ? 0 : found - groups.begin();
}

Result<RewrittenRegex> RewriteJavaRegex(std::string_view pattern) {
  return RegexRewriter(pattern).Run();
}

}  // namespace skep::query
