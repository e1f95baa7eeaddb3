// Functions that put a text together from others.

#include <algorithm>

#include <fmt/format.h>

#include "skep/query/functions/text/characters.h"
#include "skep/query/functions/text/text_call.h"

namespace skep::query {
namespace {

Result<Expr> Concat(Call& call) {
  if (call.args.empty()) return Expr::String("");
  if (std::ranges::all_of(call.args, [](const Expr& arg) { return arg.type.kind == Kind::kArray; }))
    return call.Apply("concat arrays", call.args);
  SKEP_TRY(call.Take({CommonTextKind(call)}));
  return RunByName(call, call.type(0), BuildingText([](Row in, std::string& text) {
                     for (std::size_t i = 0; i < in.size(); ++i) text += in[i].Text();
                   }));
}

void JoinArguments(Row in, std::string& text) {
  std::string_view separator;
  const auto add = [&](Cell piece) {
    if (piece.is_null()) return;
    text.append(separator).append(piece.Text());
    separator = in[0].Text();
  };
  for (std::size_t i = 1; i < in.size(); ++i) {
    if (in[i].type().kind != Kind::kArray) {
      add(in[i]);
    } else if (!in[i].is_null()) {
      for (std::size_t j = 0; j < in[i].size(); ++j) add(in[i].element(j));
    }
  }
}

Result<Expr> ConcatWithSeparator(Call& call) {
  for (std::size_t i = 0; i < call.size(); ++i) {
    const bool is_array = i > 0 && call.type(i).kind == Kind::kArray;
    SKEP_TRY(call.Take(i, is_array ? SqlType::Array(Kind::kString) : Kind::kString));
  }
  return RunByName(
      call, Kind::kString,
      [text = std::string()](Row in, Slot out) mutable {
        if (in[0].is_null()) return out.SetNull();
        text.clear();
        JoinArguments(in, text);
        if (CheckTextSize(std::ssize(text), out)) out.SetText(text);
      },
      /*takes_nulls=*/true);
}

Result<Expr> Elt(Call& call) {
  SKEP_TRY(call.Take({Kind::kInt, CommonTextKind(call, 1)}));
  return RunByName(
      call, call.type(1),
      [](Row in, Slot out) {
        if (in[0].is_null()) return out.SetNull();
        const std::int64_t index = in[0].Integer();
        if (index >= 1 && std::cmp_less(index, in.size())) return out.Set(in[index]);
        out.Invalid(
            [&] { return fmt::format("the index {} is not in 1 to {}", index, in.size() - 1); });
      },
      /*takes_nulls=*/true);
}

Result<Expr> Repeat(Call& call) {
  SKEP_TRY(call.Take({Kind::kString, Kind::kInt}));
  return RunByName(call, Kind::kString, [text = std::string()](Row in, Slot out) mutable {
    const std::int64_t size = std::ssize(in[0].Text()) * in[1].Integer();
    if (!CheckTextSize(size, out)) return;
    for (text.clear(); std::ssize(text) < size;) text += in[0].Text();
    out.SetText(text);
  });
}

Result<Expr> Space(Call& call) {
  SKEP_TRY(call.Take({Kind::kInt}));
  return call.Apply("repeat", {Expr::String(" "), call.args[0]});
}

Result<Expr> Reverse(Call& call) {
  if (call.type(0).kind == Kind::kArray) return call.Apply("reverse array", call.args);
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kString, BuildingText([](Row in, std::string& text) {
                     const std::string_view from = in[0].Text();
                     for (std::size_t end = from.size(), at = end; at-- > 0;) {
                       if (IsTrailByte(from[at])) continue;
                       text += from.substr(at, end - at);
                       end = at;
                     }
                   }));
}

// Stops once `to` is longer than a value may be.
void AppendReplaced(std::string_view text, std::string_view old, std::string_view with,
                    std::string& to) {
  while (!old.empty() && to.size() <= INT32_MAX) {
    const std::size_t at = text.find(old);
    if (at == std::string_view::npos) break;
    to.append(text.substr(0, at)).append(with);
    text.remove_prefix(at + old.size());
  }
  to += text;
}

Result<Expr> Replace(Call& call) {
  call.Default(2, Expr::String(""));
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kString, BuildingText([](Row in, std::string& text) {
                     AppendReplaced(in[0].Text(), in[1].Text(), in[2].Text(), text);
                   }));
}

Result<Expr> QuoteText(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kString, BuildingText([](Row in, std::string& text) {
                     text += '\'';
                     AppendReplaced(in[0].Text(), "'", "\\'", text);
                     text += '\'';
                   }));
}

Result<Expr> TranslateCharacters(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kString,
                   BuildingText([from = std::u32string(), to = std::u32string()](
                                    Row in, std::string& text) mutable {
                     DecodeCharacters(in[1].Text(), from);
                     DecodeCharacters(in[2].Text(), to);
                     for (std::string_view rest = in[0].Text(); !rest.empty();) {
                       const char32_t character = TakeCharacter(rest);
                       const std::size_t at = from.find(character);
                       if (at == std::u32string::npos) {
                         AppendCharacter(character, text);
                       } else if (at < to.size() && to[at] != 0) {
                         AppendCharacter(to[at], text);
                       }
                     }
                   }));
}

Result<Expr> Uuid(Call& call) {
  Expr made = call.Sql(Kind::kString, "CAST(uuid() AS VARCHAR)");
  made.is_constant = false;
  return made;
}

}  // namespace

std::vector<Function> AssemblyFunctions() {
  return {
      {"concat", 0, kAnyNumber, Concat},
      {"concat_ws", 1, kAnyNumber, ConcatWithSeparator},
      {"elt", 2, kAnyNumber, Elt},
      {"repeat", 2, 2, Repeat},
      {"space", 1, 1, Space},
      {"reverse", 1, 1, Reverse},
      {"replace", 2, 3, Replace},
      {"quote", 1, 1, QuoteText},
      {"translate", 3, 3, TranslateCharacters},
      {"uuid", 0, 0, Uuid, Role::kVolatile},
  };
}

}  // namespace skep::query
