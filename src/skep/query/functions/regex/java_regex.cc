#include "skep/query/functions/regex/java_regex.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "skep/base/text.h"
#include "skep/query/functions/call.h"
#include "skep/query/functions/text/characters.h"

namespace skep::query {
namespace {

std::string PcreMessage(int code) {
  std::array<PCRE2_UCHAR, 256> text{};
  pcre2_get_error_message(code, text.data(), text.size());
  return reinterpret_cast<const char*>(text.data());
}

// What a thread needs for matching.
struct MatchSpace {
  static constexpr std::size_t kMostStack = 64 << 20;
  static constexpr std::uint32_t kMostSteps = 1'000'000'000;

  MatchSpace() {
    Check(data && context, "there is memory for matching");
    pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
    pcre2_set_match_limit(context.get(), kMostSteps);
    pcre2_set_heap_limit(context.get(), kMostStack >> 10);
  }

  template <typename T>
  using Owner = std::unique_ptr<T, void (*)(T*)>;
  Owner<pcre2_match_data> data{pcre2_match_data_create(kMostRegexGroups + 1, nullptr),
                               pcre2_match_data_free};
  Owner<pcre2_match_context> context{pcre2_match_context_create(nullptr), pcre2_match_context_free};
  Owner<pcre2_jit_stack> stack{pcre2_jit_stack_create(32 << 10, kMostStack, nullptr),
                               pcre2_jit_stack_free};
};

constexpr std::string_view kCutsPair =
    "meets a character beyond U+FFFF, such as an emoji, which Java would take for two here";

}  // namespace

Result<JavaRegex> JavaRegex::Compile(std::string_view pattern) {
  const auto refuse = [&](std::string_view why) {
    return Refuse(fmt::format("the regular expression {} cannot be used: {}", Quote(pattern), why));
  };
  auto rewritten = RewriteJavaRegex(pattern);
  if (!rewritten) return refuse(rewritten.error().message);
  // With these optimizations PCRE2 10.47 misses matches: of (?:a+b?+a?){2} in "aa", and under JIT
  // of xyzw[ab]{0,2}|a in "baba".
  constexpr std::uint32_t kOptions = PCRE2_UTF | PCRE2_NO_AUTO_POSSESS | PCRE2_NO_START_OPTIMIZE;
  int error = 0;
  PCRE2_SIZE offset = 0;
  JavaRegex regex;
  regex.code_ = {pcre2_compile(reinterpret_cast<PCRE2_SPTR>(rewritten->pcre.data()),
                               rewritten->pcre.size(), kOptions, &error, &offset, nullptr),
                 pcre2_code_free};
  if (!regex.code_) return refuse(PcreMessage(error));
  // Where this fails, PCRE2 interprets the pattern.
  pcre2_jit_compile(regex.code_.get(), PCRE2_JIT_COMPLETE);
  regex.pattern_ = pattern;
  regex.rewritten_ = *std::move(rewritten);
  return regex;
}

Result<const JavaRegex*> RegexCache::Find(std::string_view pattern) {
  constexpr std::size_t kMostKnown = 1000;
  if (const auto found = known_.find(pattern); found != known_.end()) return &found->second;
  SKEP_ASSIGN(JavaRegex regex, JavaRegex::Compile(pattern));
  if (known_.size() == kMostKnown) known_.clear();
  return &known_.emplace(pattern, std::move(regex)).first->second;
}

const JavaRegex* RegexCache::Find(std::string_view pattern, Slot out) {
  if (known_.size() == 1 && known_.begin()->first == pattern) return &known_.begin()->second;
  const auto found = Find(pattern);
  if (!found) out.Fail(found.error().message);
  return found.value_or(nullptr);
}

bool RegexMatcher::Stop(std::string_view why) {
  if (!has_stopped_)
    out_.Fail(fmt::format("the regular expression {} {}", Quote(regex_.pattern_), why));
  has_stopped_ = true;
  return false;
}

bool RegexMatcher::Search(std::string_view text, std::size_t from, std::uint32_t options) {
  thread_local const MatchSpace space;
  const int result =
      pcre2_match(regex_.code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                  options | PCRE2_NO_UTF_CHECK, space.data.get(), space.context.get());
  if (result == PCRE2_ERROR_NOMATCH) return false;
  if (result < 0)
    return Stop(
        fmt::format("is too costly for a value of {} bytes: {}", text.size(), PcreMessage(result)));
  offsets_ = pcre2_get_ovector_pointer(space.data.get());
  return true;
}

// Java moves on by one `char`, which may be half of a character. Stops if that would find a match
// within one that begins in this range.
bool RegexMatcher::CheckPairs(std::size_t from, std::size_t to) {
  constexpr std::string_view kHalves = "\u0378\u0378";  // As long as a pair, and unassigned.
  for (std::size_t at = from; at < to; ++at) {
    if (!BeginsPair(text_[at])) continue;
    if (copy_.empty()) copy_ = text_;
    kHalves.copy(&copy_[at], kHalves.size());
    if (Search(copy_, at + 2, PCRE2_ANCHORED) && !(ignores_empty_ && begin() == end()))
      return Stop(kCutsPair);
    text_.copy(&copy_[at], kHalves.size(), at);
  }
  return !has_stopped_;
}

bool RegexMatcher::SearchOn() {
  const RewrittenRegex& facts = regex_.rewritten_;
  if (!facts.literal.empty()) {
    const std::size_t at = text_.find(facts.literal, next_);
    found_ = {at, at + facts.literal.size()};
    offsets_ = found_.data();
    return at != std::string_view::npos;
  }
  const bool is_found = Search(text_, next_, 0);
  if (!facts.has_negation || has_stopped_) return is_found;
  const std::size_t reached = is_found ? begin() : text_.size();
  if (std::ranges::none_of(text_.substr(next_, reached - next_), BeginsPair)) return is_found;
  return CheckPairs(next_, reached) && is_found && Search(text_, reached, 0);
}

bool RegexMatcher::Next() {
  if (offsets_ == nullptr && regex_.rewritten_.sees_halves &&
      std::ranges::any_of(text_, BeginsPair))
    return Stop(kCutsPair);
  if (was_empty_) {
    if (next_ == text_.size() || !CheckPairs(next_, next_ + 1)) return false;
    next_ = SkipCharacters(text_, 1, next_);
  }
  if (has_stopped_ || !SearchOn()) return false;
  next_ = end();
  was_empty_ = begin() == end();
  return true;
}

bool RegexMatcher::CheckGroup(std::int64_t number) {
  if (number < 0 || std::cmp_greater(number, regex_.groups()))
    return Stop(fmt::format("has no group {}", number));
  if (regex_.rewritten_.groups[number].is_sure()) return true;
  return Stop(
      fmt::format("has its group {} where Java may keep the text of an attempt that failed or was "
                  "empty; move it out of the repetition or lookaround",
                  number));
}

std::string_view RegexMatcher::group(std::size_t number) const {
  if (!has_group(number)) return "";
  return text_.substr(offsets_[2 * number], offsets_[2 * number + 1] - offsets_[2 * number]);
}

// What follows a $: a name in braces, or as many digits as make a group's number. Otherwise -1.
std::int64_t RegexMatcher::TakeGroupNumber(std::string_view& replacement) const {
  if (const std::size_t close = replacement.starts_with('{') ? replacement.find('}') : 0;
      close != 0 && close != std::string_view::npos) {
    const std::int64_t number = regex_.GroupNamed(replacement.substr(1, close - 1));
    replacement.remove_prefix(close + 1);
    return number > 0 ? number : -1;
  }
  std::int64_t number = -1;
  for (; !replacement.empty() && replacement[0] >= '0' && replacement[0] <= '9';
       replacement.remove_prefix(1)) {
    const std::int64_t longer = std::max<std::int64_t>(number, 0) * 10 + (replacement[0] - '0');
    if (number >= 0 && std::cmp_greater(longer, regex_.groups())) break;
    number = longer;
  }
  return number;
}

bool RegexMatcher::AppendReplacement(std::string_view replacement, std::string& to) {
  while (!replacement.empty()) {
    const char c = replacement[0];
    replacement.remove_prefix(1);
    if (c == '$') {
      const std::int64_t number = TakeGroupNumber(replacement);
      if (number < 0)
        return Stop(
            R"(has a replacement with a $ that names no group; write '\\$' for the sign itself)");
      if (!CheckGroup(number)) return false;
      to += group(number);
    } else if (c == '\\') {
      if (replacement.empty()) return Stop("has a replacement that ends in a single backslash");
      to += replacement[0];
      replacement.remove_prefix(1);
    } else {
      to += c;
    }
  }
  return true;
}

}  // namespace skep::query
