#include <algorithm>
#include <cstdint>
#include <optional>

#include <fmt/format.h>

#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/casts/cast_rules.h"
#include "skep/query/functions/nested/arguments.h"
#include "skep/query/functions/nested/cell_set.h"
#include "skep/query/functions/nested/parts.h"

// The functions that search arrays, sort them, or treat them as sets.
namespace skep::query {
namespace {

// From 1, or 0. Also finds a map's key.
std::int64_t PositionIn(Cell array, Cell wanted) {
  for (std::size_t i = 0; i < array.size(); ++i) {
    if (CellEqual{}(array.element(i), wanted)) return static_cast<std::int64_t>(i) + 1;
  }
  return 0;
}

bool HoldsNull(Cell array) {
  for (std::size_t i = 0; i < array.size(); ++i) {
    if (array.element(i).is_null()) return true;
  }
  return false;
}

// A NULL among the elements might have been the one.
void SetFound(bool is_found, bool holds_null, Slot out) {
  if (!is_found && holds_null) {
    out.SetNull();
  } else {
    out.SetBoolean(is_found);
  }
}

Result<void> TakeComparableArray(Call& call) {
  SKEP_TRY(TakeKind(call, 0, Kind::kArray));
  return RequireComparableElements(call);
}

Result<void> TakeArrayAndElement(Call& call) {
  SKEP_TRY(RequireKind(call, 0, Kind::kArray));
  SKEP_TRY(MatchElements(call, 1));
  return RequireComparableElements(call);
}

Result<void> TakeTwoArrays(Call& call) {
  SKEP_TRY(RequireKind(call, 0, Kind::kArray));
  SKEP_TRY(RequireKind(call, 1, Kind::kArray));
  const auto common = TightestType(call.type(0), call.type(1), kWidensAsAnsi);
  if (!common) return call.WrongType(1, fmt::format("{}, as the first", ToString(call.type(0))));
  for (Expr& arg : call.args) {
    SKEP_ASSIGN(arg, Cast(call.query, arg, *common));
  }
  return RequireComparableElements(call);
}

Result<Expr> ContainsElement(Call& call) {
  SKEP_TRY(RequireKind(call, 0, call.name == "array_contains" ? Kind::kArray : Kind::kMap));
  if (call.type(1).kind == Kind::kNull) return call.WrongType(1, "a value with a type");
  SKEP_TRY(MatchElements(
      call, 1,
      WiderType(call.type(0).children[0], call.type(1), kWidensAsAnsi, /*allows_text=*/false)));
  SKEP_TRY(RequireComparableElements(call));
  return call.Run(Kind::kBoolean, [](Row in, Slot out) {
    SetFound(PositionIn(in[0], in[1]) != 0, HoldsNull(in[0]), out);
  });
}

Result<Expr> ArrayPosition(Call& call) {
  SKEP_TRY(TakeArrayAndElement(call));
  return call.Run(Kind::kBigInt,
                  [](Row in, Slot out) { out.SetInteger(PositionIn(in[0], in[1])); });
}

Result<Expr> ArrayRemove(Call& call) {
  SKEP_TRY(TakeArrayAndElement(call));
  return call.Run(call.type(0), [](Row in, Slot out) {
    out.Begin();
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      if (!CellEqual{}(in[0].element(i), in[1])) out.Append().Set(in[0].element(i));
    }
  });
}

CellSet ElementSet() { return CellSet(/*parts_zeros=*/true); }

void FillSet(Cell array, CellSet& set) {
  set.Clear();
  for (std::size_t i = 0; i < array.size(); ++i) set.Insert(array.element(i));
}

Result<Expr> DistinctElements(Call& call) {
  SKEP_TRY(call.size() == 1 ? TakeComparableArray(call) : TakeTwoArrays(call));
  return call.Run(call.type(0), [seen = ElementSet()](Row in, Slot out) mutable {
    seen.Clear();
    out.Begin();
    for (std::size_t array = 0; array < in.size(); ++array) {
      for (std::size_t i = 0; i < in[array].size(); ++i) {
        if (seen.Insert(in[array].element(i))) out.Append().Set(in[array].element(i));
      }
    }
  });
}

Result<Expr> IntersectOrExcept(Call& call) {
  SKEP_TRY(TakeTwoArrays(call));
  return call.Run(call.type(0), [keeps_shared = call.name == "array_intersect", seen = ElementSet(),
                                 other = ElementSet()](Row in, Slot out) mutable {
    FillSet(in[1], other);
    seen.Clear();
    out.Begin();
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      const Cell element = in[0].element(i);
      if (other.Contains(element) == keeps_shared && seen.Insert(element))
        out.Append().Set(element);
    }
  });
}

Result<Expr> ArraysOverlap(Call& call) {
  SKEP_TRY(TakeTwoArrays(call));
  return call.Run(Kind::kBoolean, [other = ElementSet()](Row in, Slot out) mutable {
    FillSet(in[1], other);
    bool is_found = false;
    for (std::size_t i = 0; i < in[0].size() && !is_found; ++i)
      is_found = !in[0].element(i).is_null() && other.Contains(in[0].element(i));
    const bool has_pairs = in[0].size() > 0 && in[1].size() > 0;
    SetFound(is_found, has_pairs && (HoldsNull(in[0]) || HoldsNull(in[1])), out);
  });
}

Result<Expr> ExtremeElement(Call& call) {
  SKEP_TRY(TakeComparableArray(call));
  const auto better =
      call.name == "array_min" ? std::weak_ordering::less : std::weak_ordering::greater;
  return call.Run(call.type(0).children[0], [better](Row in, Slot out) {
    std::optional<Cell> best;
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      const Cell element = in[0].element(i);
      if (!element.is_null() && (!best || Compare(element, *best) == better)) best = element;
    }
    if (best) {
      out.Set(*best);
    } else {
      out.SetNull();
    }
  });
}

// The second argument says whether to ascend.
Result<Expr> SortElements(Call& call, bool nulls_last) {
  return call.Run(call.type(0),
                  [nulls_last, cells = std::vector<Cell>()](Row in, Slot out) mutable {
                    cells.clear();
                    for (std::size_t i = 0; i < in[0].size(); ++i)
                      cells.push_back(in[0].element(i));
                    std::ranges::stable_sort(cells, [&, ascends = in[1].Boolean()](Cell a, Cell b) {
                      if (nulls_last && (a.is_null() || b.is_null())) return !a.is_null();
                      return std::is_lt(ascends ? Compare(a, b) : Compare(b, a));
                    });
                    out.Begin();
                    for (const Cell cell : cells) out.Append().Set(cell);
                  });
}

Result<Expr> SortArray(Call& call) {
  call.Default(1, Expr::Boolean(true));
  SKEP_TRY(TakeComparableArray(call));
  SKEP_TRY(TakeKind(call, 1, Kind::kBoolean));
  if (!call.args[1].is_constant) return Refuse("argument 2 must be constant");
  return SortElements(call, /*nulls_last=*/false);
}

Result<Expr> ArraySort(Call& call) {
  if (call.size() > 1) {
    return Refuse("a comparing function is not supported",
                  "use sort_array on structs whose first field is the key");
  }
  SKEP_TRY(RequireKind(call, 0, Kind::kArray));
  SKEP_TRY(RequireComparableElements(call));
  call.Default(1, Expr::Boolean(true));
  return SortElements(call, /*nulls_last=*/true);
}

}  // namespace

std::vector<Function> ArrayComparingFunctions() {
  return {
      {"array_contains|map_contains_key", 2, 2, ContainsElement},
      {"array_position", 2, 2, ArrayPosition},
      {"array_remove", 2, 2, ArrayRemove},
      {"array_distinct", 1, 1, DistinctElements},
      {"array_union", 2, 2, DistinctElements},
      {"array_intersect|array_except", 2, 2, IntersectOrExcept},
      {"arrays_overlap", 2, 2, ArraysOverlap},
      {"array_min|array_max", 1, 1, ExtremeElement},
      {"sort_array", 1, 2, SortArray},
      {"array_sort", 1, 2, ArraySort, Role::kHigherOrder},
  };
}

}  // namespace skep::query
