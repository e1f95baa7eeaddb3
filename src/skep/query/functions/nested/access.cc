#include <algorithm>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/cell_order.h"
#include "skep/query/functions/nested/arguments.h"
#include "skep/query/functions/nested/parts.h"

// One element, value or field, and how many there are.
namespace skep::query {
namespace {

void PickElement(Cell array, std::int64_t index, std::int64_t as_written, Slot out) {
  if (index >= 0 && std::cmp_less(index, array.size())) {
    out.Set(array.element(index));
    return;
  }
  out.Invalid([&] {
    return fmt::format("the index {} is outside an array of {}", as_written,
                       Count(static_cast<std::int64_t>(array.size()), "element"));
  });
}

Result<Expr> ElementFromZero(Call& call) {
  return call.Run(call.type(0).children[0], [](Row in, Slot out) {
    // Spark drops the upper half of a BIGINT.
    PickElement(in[0], static_cast<std::int32_t>(in[1].Integer()), in[1].Integer(), out);
  });
}

Result<Expr> ValueOfKey(Call& call) {
  return call.Run(call.type(0).children[1], [](Row in, Slot out) {
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      if (!CellEqual{}(in[0].key(i), in[1])) continue;
      out.Set(in[0].value(i));
      return;
    }
    out.SetNull();
  });
}

bool HasFields(const SqlType& type) {
  return (type.kind == Kind::kArray ? type.children[0] : type).kind == Kind::kStruct;
}

Result<Expr> FieldByName(Call& call, const std::string& name) {
  const bool is_array = call.type(0).kind == Kind::kArray;
  const SqlType& holder = is_array ? call.type(0).children[0] : call.type(0);
  const auto found = std::ranges::find_if(
      holder.names, [&](const std::string& field) { return EqualsIgnoreCase(field, name); });
  if (found == holder.names.end()) {
    return Refuse(fmt::format("{} has no field {}", ToString(holder), Quote(name)),
                  DidYouMean(name, holder.names));
  }
  const SqlType& type = holder.children[found - holder.names.begin()];
  const Expr& from = call.args[0];
  Expr field{.type = is_array ? SqlType::Array(type) : type, .is_constant = from.is_constant};
  field.sql = is_array ? fmt::format("list_transform({0}, lambda {1}: struct_extract({1}, {2}))",
                                     from.sql, call.query.FreshName(), DuckString(*found))
                       : fmt::format("struct_extract({}, {})", from.sql, DuckString(*found));
  return field;
}

Result<Expr> PartAt(Call& call, const std::optional<std::string>& name) {
  if (name && HasFields(call.type(0))) return FieldByName(call, *name);
  switch (call.type(0).kind) {
    case Kind::kMap:
      SKEP_TRY(call.Take(1, SqlType(call.type(0).children[0])));
      return ValueOfKey(call);
    case Kind::kArray:
      if (!call.type(1).is_integral()) SKEP_TRY(TakeKind(call, 1, Kind::kInt));
      return ElementFromZero(call);
    case Kind::kStruct:
      return call.WrongType(1, "the name of a field, in quotes");
    default:
      return call.WrongType(0, "an array, a map or a struct");
  }
}

Result<Expr> Subscript(Call& call) {
  const auto name = call.type(1).kind == Kind::kString ? call.args[1].literal : std::nullopt;
  SKEP_ASSIGN(Expr part, PartAt(call, name));
  part.name = name.value_or("");
  return part;
}

Result<Expr> GetElement(Call& call) {
  SKEP_TRY(RequireKind(call, 0, Kind::kArray));
  SKEP_TRY(call.Take(1, Kind::kInt));
  call.is_lenient = true;
  return ElementFromZero(call);
}

Result<Expr> ElementAt(Call& call) {
  if (call.type(0).kind == Kind::kMap) {
    SKEP_TRY(MatchElements(call, 1));
    return ValueOfKey(call);
  }
  if (call.type(0).kind != Kind::kArray) return call.WrongType(0, "an array or a map");
  SKEP_TRY(TakePosition(call, 1));
  call.is_lenient |= call.name == "try_element_at";
  return call.Run(call.type(0).children[0], [](Row in, Slot out) {
    const std::int64_t position = in[1].Integer();
    const auto size = static_cast<std::int64_t>(in[0].size());
    if (position == 0) {
      out.Fail("element_at counts from 1, or back from -1, but the index is 0");
    } else {
      PickElement(in[0], position > 0 ? position - 1 : size + position, position, out);
    }
  });
}

Result<Expr> CountElements(Call& call) {
  const bool is_array_size = call.name == "array_size";
  const bool is_map = !is_array_size && call.type(0).kind == Kind::kMap;
  if (!is_map) SKEP_TRY(TakeKind(call, 0, Kind::kArray));
  const std::string size =
      is_map ? "CAST(cardinality({0}) AS INTEGER)" : "CAST(len({0}) AS INTEGER)";
  return call.Sql(Kind::kInt,
                  is_array_size || call.query.ansi ? size : "coalesce(" + size + ", -1)");
}

}  // namespace

std::vector<Function> AccessFunctions() {
  return {
      {"[]|.", 2, 2, Subscript},
      {"get", 2, 2, GetElement},
      {"element_at|try_element_at", 2, 2, ElementAt},
      {"size|cardinality|array_size", 1, 1, CountElements},
  };
}

}  // namespace skep::query
