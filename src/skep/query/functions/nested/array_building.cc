#include <algorithm>
#include <cstdint>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/nested/arguments.h"
#include "skep/query/functions/nested/parts.h"

// The functions that make, cut and join arrays without comparing their elements.
namespace skep::query {
namespace {

// Of an array whose length comes from a number, so that a stray one cannot use up the memory.
constexpr std::int64_t kMostElements = 100'000'000;

bool AllowsLength(Int128 length, Slot out) {
  if (length <= kMostElements) return true;
  out.Fail(fmt::format("an array would have more than {}", Count(kMostElements, "element")));
  return false;
}

std::int64_t LengthOf(Cell array) { return static_cast<std::int64_t>(array.size()); }

void AppendElements(Cell array, std::int64_t from, std::int64_t to, Slot out) {
  for (std::int64_t i = from; i < to; ++i) out.Append().Set(array.element(i));
}

void AppendElements(Cell array, Slot out) { AppendElements(array, 0, LengthOf(array), out); }

void AppendNulls(std::int64_t count, Slot out) {
  for (std::int64_t i = 0; i < count; ++i) out.Append().SetNull();
}

Result<Expr> MakeArray(Call& call) {
  SKEP_ASSIGN(const SqlType element, Unify(call.query, call.args));
  return call.Sql(SqlType::Array(element),
                  call.args.empty() ? "CAST([] AS {type})" : "list_value({*})");
}

Result<Expr> ArrayRepeat(Call& call) {
  SKEP_TRY(TakeKind(call, 1, Kind::kInt));
  const auto repeat = [](Row in, Slot out) {
    if (in[1].is_null()) {
      out.SetNull();
    } else if (AllowsLength(in[1].Integer(), out)) {
      out.Begin();
      for (std::int64_t i = 0; i < in[1].Integer(); ++i) out.Append().Set(in[0]);
    }
  };
  return call.Run(SqlType::Array(call.type(0)), repeat, {.takes_nulls = true});
}

void CountInSteps(Row in, Slot out) {
  const std::int64_t start = in[0].Integer();
  const std::int64_t stop = in[1].Integer();
  const std::int64_t step = in.size() > 2 ? in[2].Integer() : start <= stop ? 1 : -1;
  if (start != stop && (step == 0 || (step > 0) != (start < stop))) {
    out.Fail(fmt::format("a sequence cannot go from {} to {} by {}", start, stop, step));
    return;
  }
  const Int128 length = start == stop ? 1 : ((Int128{stop} - start) / step) + 1;
  if (!AllowsLength(length, out)) return;
  out.Begin();
  for (Int128 i = 0; i < length; ++i)
    out.Append().SetInteger(static_cast<std::int64_t>(start + (i * step)));
}

Result<Expr> MakeSequence(Call& call) {
  if (call.type(0).is_time() || call.type(1).is_time())
    return call.Apply("sequence of times", call.args);
  SKEP_ASSIGN(const SqlType type, Unify(call.query, call.args));
  if (!type.is_integral()) return Refuse("it takes integers, dates or timestamps");
  return call.Run(SqlType::Array(type), CountInSteps);
}

void InsertElement(Row in, Slot out) {
  if (in[0].is_null() || in[1].is_null()) {
    out.SetNull();
    return;
  }
  const std::int64_t position = in[1].Integer();
  if (position == 0) {
    out.Fail("array_insert counts from 1, or back from -1, but the position is 0");
    return;
  }
  if (!AllowsLength(std::max(position, -position), out)) return;
  const std::int64_t size = LengthOf(in[0]);
  const std::int64_t index = position > 0 ? position - 1 : size + position + 1;
  const std::int64_t cut = std::clamp<std::int64_t>(index, 0, size);
  out.Begin();
  AppendElements(in[0], 0, cut, out);
  AppendNulls(index - size, out);
  out.Append().Set(in[2]);
  AppendNulls(-index, out);
  AppendElements(in[0], cut, size, out);
}

Result<Expr> ArrayInsert(Call& call) {
  SKEP_TRY(RequireKind(call, 0, Kind::kArray));
  SKEP_TRY(MatchElements(call, call.size() - 1));
  if (call.size() == 2)
    call.args.insert(call.args.begin() + 1, Expr::Integer(call.name == "array_append" ? -1 : 1));
  SKEP_TRY(TakePosition(call, 1));
  return call.Run(call.type(0), InsertElement, {.takes_nulls = true});
}

Result<Expr> SliceArray(Call& call) {
  SKEP_TRY(TakeKind(call, 0, Kind::kArray));
  SKEP_TRY(call.Take(1, Kind::kInt));
  SKEP_TRY(call.Take(2, Kind::kInt));
  return call.Run(call.type(0), [](Row in, Slot out) {
    const std::int64_t start = in[1].Integer();
    const std::int64_t length = in[2].Integer();
    if (start == 0) {
      out.Fail("slice counts from 1, or back from -1, but the start is 0");
    } else if (length < 0) {
      out.Fail(fmt::format("a slice cannot have the length {}", length));
    } else {
      const std::int64_t from = start > 0 ? start - 1 : LengthOf(in[0]) + start;
      out.Begin();
      // Spark's sum overflows, which leaves nothing.
      if (from >= 0 && from + length <= INT32_MAX)
        AppendElements(in[0], from, std::min(from + length, LengthOf(in[0])), out);
    }
  });
}

Result<Expr> ArrayCompact(Call& call) {
  SKEP_TRY(TakeKind(call, 0, Kind::kArray));
  return call.Run(call.type(0), [](Row in, Slot out) {
    out.Begin();
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      if (!in[0].element(i).is_null()) out.Append().Set(in[0].element(i));
    }
  });
}

Result<Expr> ReverseArray(Call& call) {
  return call.Run(call.type(0), [](Row in, Slot out) {
    out.Begin();
    for (std::size_t i = in[0].size(); i > 0; --i) out.Append().Set(in[0].element(i - 1));
  });
}

Result<Expr> ConcatArrays(Call& call) {
  for (std::size_t i = 0; i < call.size(); ++i) SKEP_TRY(RequireKind(call, i, Kind::kArray));
  SKEP_ASSIGN(const SqlType type, Unify(call.query, call.args));
  return call.Run(type, [](Row in, Slot out) {
    out.Begin();
    for (std::size_t i = 0; i < in.size(); ++i) AppendElements(in[i], out);
  });
}

Result<Expr> FlattenArrays(Call& call) {
  if (call.type(0).kind != Kind::kArray || call.type(0).children[0].kind != Kind::kArray)
    return call.WrongType(0, "an array of arrays");
  return call.Run(call.type(0).children[0], [](Row in, Slot out) {
    out.Begin();
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      if (in[0].element(i).is_null()) {
        out.SetNull();
        return;
      }
      AppendElements(in[0].element(i), out);
    }
  });
}

Result<Expr> ArrayJoin(Call& call) {
  SKEP_TRY(call.Take({SqlType::Array(Kind::kString), Kind::kString}));
  return call.Run(Kind::kString, [text = std::string()](Row in, Slot out) mutable {
    text.clear();
    std::string_view separator;
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      const Cell element = in[0].element(i);
      if (element.is_null() && in.size() < 3) continue;
      text.append(separator).append((element.is_null() ? in[2] : element).Text());
      separator = in[1].Text();
    }
    out.SetText(text);
  });
}

}  // namespace

std::vector<Function> ArrayBuildingFunctions() {
  return {
      {"array", 0, kAnyNumber, MakeArray},
      {"array_repeat", 2, 2, ArrayRepeat},
      {"sequence", 2, 3, MakeSequence},
      {"array_append|array_prepend", 2, 2, ArrayInsert},
      {"array_insert", 3, 3, ArrayInsert},
      {"slice", 3, 3, SliceArray},
      {"array_compact", 1, 1, ArrayCompact},
      {"reverse array", 1, 1, ReverseArray},
      {"concat arrays", 1, kAnyNumber, ConcatArrays},
      {"flatten", 1, 1, FlattenArrays},
      {"array_join", 2, 3, ArrayJoin},
  };
}

}  // namespace skep::query
