#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/text/characters.h"
#include "skep/query/functions/text/text_call.h"

namespace skep::query {
namespace {

// UTF-8 has neither of these bytes.
constexpr char kAnyText = '\xFF';
constexpr char kAnyCharacter = '\xFE';

// Removes the escapes, and puts those bytes for % and _.
Result<void> CompileLike(std::string_view pattern, char32_t escape, std::string& to) {
  to.clear();
  for (std::string_view rest = pattern; !rest.empty();) {
    char32_t c = TakeCharacter(rest);
    if (c == escape) {
      if (rest.empty() || ((c = TakeCharacter(rest)) != escape && c != '%' && c != '_'))
        return Refuse(
            fmt::format("in the pattern {}, the escape character must come before %, _ or itself",
                        Quote(pattern)));
      AppendCharacter(c, to);
    } else if (c == '%' || c == '_') {
      to += c == '%' ? kAnyText : kAnyCharacter;
    } else {
      AppendCharacter(c, to);
    }
  }
  return {};
}

bool MatchesLike(std::string_view text, std::string_view pattern) {
  constexpr std::size_t kNone = std::string_view::npos;
  std::size_t resume = kNone;  // In the pattern, after the last %.
  std::size_t tried = 0;       // In the text, where that % ends for now.
  for (std::size_t at = 0, step = 0; at < text.size() || step < pattern.size();) {
    const bool both_go_on = at < text.size() && step < pattern.size();
    if (step < pattern.size() && pattern[step] == kAnyText) {
      if ((resume = ++step) == pattern.size()) return true;
      tried = at;
    } else if (both_go_on && (pattern[step] == text[at] || pattern[step] == kAnyCharacter)) {
      at = pattern[step++] == kAnyCharacter ? SkipCharacters(text, 1, at) : at + 1;
    } else {
      if (resume == kNone || at == text.size()) return false;
      tried = pattern[resume] == kAnyCharacter ? SkipCharacters(text, 1, tried)
                                               : text.find(pattern[resume], tried + 1);
      if (tried == kNone) return false;
      at = tried;
      step = resume;
    }
  }
  return true;
}

struct LikeKernel {
  void operator()(Row in, Slot out) {
    if (in[1].Text() != pattern) {
      pattern = in[1].Text();
      if (const auto done = CompileLike(pattern, escape, compiled); !done)
        return out.Fail(done.error().message);
    }
    out.SetBoolean(MatchesLike(in[0].Text(), compiled));
  }

  char32_t escape = '\\';
  std::string pattern;
  std::string compiled;
};

Result<Expr> Like(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  LikeKernel kernel;
  if (call.size() > 2) {
    SKEP_ASSIGN(const auto escape, call.ConstantText(2));
    if (!escape || JavaLength(*escape) != 1) return Refuse("the escape must be one character");
    std::string_view text = *escape;
    kernel.escape = TakeCharacter(text);
    call.args.pop_back();
  }
  if (call.name == "ilike") {
    for (Expr& arg : call.args) {
      SKEP_ASSIGN(arg, call.Apply("lower", {arg}));
    }
  }
  if (call.args[1].is_constant) {
    SKEP_ASSIGN(const auto pattern, call.ConstantText(1));
    kernel.pattern = pattern.value_or("");
    SKEP_TRY(CompileLike(kernel.pattern, kernel.escape, kernel.compiled));
  }
  return call.Run(Kind::kBoolean, kernel);
}

}  // namespace

std::vector<Function> LikeFunctions() { return {{"like|ilike", 2, 3, Like}}; }

}  // namespace skep::query
