#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/regex/java_regex.h"
#include "skep/query/functions/text/characters.h"
#include "skep/query/functions/text/text_call.h"

namespace skep::query {
namespace {

// With the pattern of that argument, if it is constant.
Result<RegexCache> CacheFor(Call& call, std::size_t i) {
  RegexCache cache;
  if (!call.args[i].is_constant) return cache;
  SKEP_ASSIGN(const auto pattern, call.ConstantText(i));
  if (pattern) SKEP_TRY(cache.Find(*pattern));
  return cache;
}

// For a function of a text, a pattern and more. Its kernel is `body(regex, in, out)`.
template <typename Body>
Result<Expr> RunWithRegex(Call& call, SqlType result, Body body) {
  SKEP_ASSIGN(RegexCache cache, CacheFor(call, 1));
  return call.Run(std::move(result), [cache, body](Row in, Slot out) mutable {
    if (const JavaRegex* const regex = cache.Find(in[1].Text(), out)) body(*regex, in, out);
  });
}

Result<Expr> RegexLike(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunWithRegex(call, Kind::kBoolean, [](const JavaRegex& regex, Row in, Slot out) {
    out.SetBoolean(RegexMatcher(regex, in[0].Text(), out).Next());
  });
}

Result<Expr> RegexExtract(Call& call) {
  call.Default(2, Expr::Integer(1));
  SKEP_TRY(call.Take({Kind::kString, Kind::kString, Kind::kInt}));
  return RunWithRegex(call, Kind::kString, [](const JavaRegex& regex, Row in, Slot out) {
    RegexMatcher matcher(regex, in[0].Text(), out);
    const std::int64_t number = in[2].Integer();
    out.SetText(matcher.Next() && matcher.CheckGroup(number) ? matcher.group(number) : "");
  });
}

Result<Expr> RegexExtractAll(Call& call) {
  call.Default(2, Expr::Integer(1));
  SKEP_TRY(call.Take({Kind::kString, Kind::kString, Kind::kInt}));
  return RunWithRegex(call, SqlType::Array(Kind::kString),
                      [](const JavaRegex& regex, Row in, Slot out) {
                        RegexMatcher matcher(regex, in[0].Text(), out);
                        const std::int64_t number = in[2].Integer();
                        out.Begin();
                        while (matcher.Next() && matcher.CheckGroup(number))
                          out.Append().SetText(matcher.group(number));
                      });
}

Result<Expr> RegexCount(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunWithRegex(call, Kind::kInt, [](const JavaRegex& regex, Row in, Slot out) {
    std::int64_t count = 0;
    for (RegexMatcher matcher(regex, in[0].Text(), out); matcher.Next();) ++count;
    out.SetInteger(count);
  });
}

Result<Expr> RegexSubstring(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunWithRegex(call, Kind::kString, [](const JavaRegex& regex, Row in, Slot out) {
    RegexMatcher matcher(regex, in[0].Text(), out);
    if (!matcher.Next() || matcher.group(0).empty()) return out.SetNull();
    out.SetText(matcher.group(0));
  });
}

// Spark takes the number of a group, and gives the position of the whole match all the same.
Result<Expr> RegexPosition(Call& call) {
  SKEP_TRY(call.Take({Kind::kString, Kind::kString, Kind::kInt}));
  return RunWithRegex(call, Kind::kInt, [](const JavaRegex& regex, Row in, Slot out) {
    RegexMatcher matcher(regex, in[0].Text(), out);
    out.SetInteger(matcher.Next() ? JavaLength(in[0].Text().substr(0, matcher.begin())) + 1 : 0);
  });
}

struct RegexReplacer {
  void operator()(const JavaRegex& regex, Row in, Slot out) {
    std::string_view rest = in[0].Text();
    std::int64_t skipped = in[3].Integer() - 1;
    if (skipped > 0 && skipped >= JavaLength(rest)) return out.SetText(rest);
    for (text.clear(); skipped > 0; --skipped) {
      if (BeginsPair(rest[0]) && --skipped == 0)
        return out.Fail("the position lies within a character that Java takes for two");
      AppendCharacter(TakeCharacter(rest), text);
    }
    RegexMatcher matcher(regex, rest, out);
    if (in[2].Text().empty()) matcher.IgnoreEmptyMatches();
    std::size_t copied = 0;
    for (; text.size() <= INT32_MAX && matcher.Next(); copied = matcher.end()) {
      text += rest.substr(copied, matcher.begin() - copied);
      if (!matcher.AppendReplacement(in[2].Text(), text)) return;
    }
    text += rest.substr(copied);
    if (CheckTextSize(std::ssize(text), out)) out.SetText(text);
  }

  std::string text;
};

Result<Expr> RegexReplace(Call& call) {
  call.Default(3, Expr::Integer(1));
  SKEP_TRY(call.Take({Kind::kString, Kind::kString, Kind::kString, Kind::kInt}));
  SKEP_ASSIGN(const auto position, call.ConstantInteger(3));
  if (position && *position < 1) return Refuse("the position must be at least 1");
  return RunWithRegex(call, Kind::kString, RegexReplacer());
}

// Into at most `most` pieces, if that is positive. An empty pattern gives the characters.
void SplitAtMatches(const JavaRegex& regex, std::string_view text, std::int64_t most, Slot out,
                    std::vector<std::string_view>& pieces) {
  pieces.clear();
  std::size_t start = 0;
  const auto cut = [&](std::size_t begin, std::size_t end) {
    pieces.push_back(text.substr(start, begin - start));
    start = end;
  };
  RegexMatcher matcher(regex, text, out);
  while (std::ssize(pieces) + 1 != most) {
    if (regex.pattern().empty()) {
      const std::size_t next = SkipCharacters(text, 1, start);
      if (next == text.size()) break;
      cut(next, next);
    } else if (!matcher.Next()) {
      break;
    } else if (matcher.end() > 0) {
      cut(matcher.begin(), matcher.end());
    }
  }
  pieces.push_back(text.substr(start));
}

Result<Expr> RegexSplit(Call& call) {
  SKEP_TRY(call.Take({Kind::kString, Kind::kString, Kind::kInt}));
  return RunWithRegex(
      call, SqlType::Array(Kind::kString),
      [pieces = std::vector<std::string_view>()](const JavaRegex& regex, Row in, Slot out) mutable {
        SplitAtMatches(regex, in[0].Text(), in.size() > 2 ? in[2].Integer() : 0, out, pieces);
        out.Begin();
        for (const std::string_view piece : pieces) out.Append().SetText(piece);
      });
}

struct MapSplitter {
  void operator()(const JavaRegex& between_entries, Row in, Slot out) {
    const JavaRegex* const after_key = key_ends.Find(in[2].Text(), out);
    if (after_key == nullptr) return;
    SplitAtMatches(between_entries, in[0].Text(), 0, out, entries);
    keys.clear();
    out.Begin();
    for (const std::string_view text : entries) {
      SplitAtMatches(*after_key, text, 2, out, halves);
      keys.push_back(halves[0]);
      const Slot::Entry entry = out.AppendEntry();
      entry.key.SetText(halves[0]);
      halves.size() > 1 ? entry.value.SetText(halves[1]) : entry.value.SetNull();
    }
    std::ranges::sort(keys);
    if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end())
      out.Fail(fmt::format("the key {} is there twice", Quote(*twice)));
  }

  RegexCache key_ends;
  std::vector<std::string_view> entries;
  std::vector<std::string_view> halves;
  std::vector<std::string_view> keys;
};

Result<Expr> TextToMap(Call& call) {
  call.Default(1, Expr::String(","));
  call.Default(2, Expr::String(":"));
  SKEP_TRY(TakeOnlyText(call));
  SKEP_ASSIGN(RegexCache key_ends, CacheFor(call, 2));
  return RunWithRegex(call, SqlType::Map(Kind::kString, Kind::kString),
                      MapSplitter{.key_ends = std::move(key_ends)});
}

}  // namespace

std::vector<Function> RegexFunctions() {
  return {
      {"rlike|regexp|regexp_like", 2, 2, RegexLike},
      {"regexp_extract", 2, 3, RegexExtract},
      {"regexp_extract_all", 2, 3, RegexExtractAll},
      {"regexp_count", 2, 2, RegexCount},
      {"regexp_substr", 2, 2, RegexSubstring},
      {"regexp_instr", 2, 3, RegexPosition},
      {"regexp_replace", 3, 4, RegexReplace},
      {"split", 2, 3, RegexSplit},
      {"str_to_map", 1, 3, TextToMap},
  };
}

}  // namespace skep::query
