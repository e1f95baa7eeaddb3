// Functions that look for one text in another, or compare two.

#include <algorithm>
#include <numeric>

#include "skep/query/functions/text/characters.h"
#include "skep/query/functions/text/text_call.h"

namespace skep::query {
namespace {

// Positions count from 1, and 0 is none. Spark finds an empty part at 1 wherever it starts.
std::int64_t PositionOf(std::string_view part, std::string_view text, std::int64_t start) {
  if (start < 1) return 0;
  if (part.empty()) return 1;
  const std::size_t at = text.find(part, SkipCharacters(text, start - 1));
  return at == std::string_view::npos ? 0 : CountCharacters(text.substr(0, at)) + 1;
}

Result<Expr> Locate(Call& call) {
  call.Default(2, Expr::Integer(1));
  SKEP_TRY(call.Take({Kind::kString, Kind::kString, Kind::kInt}));
  if (call.name == "instr") std::swap(call.args[0], call.args[1]);
  return RunByName(
      call, Kind::kInt,
      [](Row in, Slot out) {
        if (in[2].is_null()) return out.SetInteger(0);
        if (in[0].is_null() || in[1].is_null()) return out.SetNull();
        out.SetInteger(PositionOf(in[0].Text(), in[1].Text(), in[2].Integer()));
      },
      /*takes_nulls=*/true);
}

Result<Expr> HasPart(Call& call) {
  SKEP_TRY(call.Take({CommonTextKind(call)}));
  return RunByName(
      call, Kind::kBoolean,
      [start = call.name == "startswith", end = call.name == "endswith"](Row in, Slot out) {
        const std::string_view text = in[0].Text();
        const std::string_view part = in[1].Text();
        if (start) return out.SetBoolean(text.starts_with(part));
        out.SetBoolean(end ? text.ends_with(part) : text.contains(part));
      });
}

Result<Expr> FindInSet(Call& call) {
  SKEP_TRY(call.Take({Kind::kString}));
  return RunByName(call, Kind::kInt, [](Row in, Slot out) {
    std::string_view list = in[1].Text();
    for (std::int64_t number = 1;; ++number) {
      const std::size_t comma = list.find(',');
      if (list.substr(0, comma) == in[0].Text()) return out.SetInteger(number);
      if (comma == std::string_view::npos) return out.SetInteger(0);
      list.remove_prefix(comma + 1);
    }
  });
}

struct EditDistance {
  void operator()(Row in, Slot out) {
    DecodeCharacters(in[0].Text(), from);
    DecodeCharacters(in[1].Text(), to);
    costs.resize(to.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char32_t character : from) {
      std::int64_t diagonal = costs[0]++;
      for (std::size_t i = 0; i < to.size(); ++i) {
        const std::int64_t changed = diagonal + (character == to[i] ? 0 : 1);
        diagonal = costs[i + 1];
        costs[i + 1] = std::min({changed, diagonal + 1, costs[i] + 1});
      }
    }
    out.SetInteger(in.size() > 2 && costs.back() > in[2].Integer() ? -1 : costs.back());
  }

  std::u32string from;
  std::u32string to;
  std::vector<std::int64_t> costs;  // From what has been read of `from` to each prefix of `to`.
};

Result<Expr> Levenshtein(Call& call) {
  SKEP_TRY(call.Take({Kind::kString, Kind::kString, Kind::kInt}));
  // What Spark makes of a NULL there depends on its plan.
  if (call.size() > 2) {
    SKEP_ASSIGN(const auto threshold, call.ConstantInteger(2));
    if (!threshold) return Refuse("argument 3 must not be NULL");
  }
  return RunByName(call, Kind::kInt, EditDistance());
}

}  // namespace

std::vector<Function> SearchFunctions() {
  return {
      {"locate|position", 2, 3, Locate},
      {"instr", 2, 2, Locate},
      {"startswith|endswith|contains", 2, 2, HasPart},
      {"find_in_set", 2, 2, FindInSet},
      {"levenshtein", 2, 3, Levenshtein},
  };
}

}  // namespace skep::query
