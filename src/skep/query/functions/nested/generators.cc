#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "skep/query/functions/nested/arguments.h"
#include "skep/query/functions/nested/parts.h"

// The functions that make rows. Role::kGenerator says how they give them.
namespace skep::query {
namespace {

Result<void> RequireArrayOrMap(const Call& call) {
  if (call.type(0).kind == Kind::kArray || call.type(0).kind == Kind::kMap) return {};
  return call.WrongType(0, "an array or a map");
}

Result<Expr> Explode(Call& call) {
  SKEP_TRY(RequireArrayOrMap(call));
  if (call.type(0).kind == Kind::kMap) return call.Apply("map_entries", call.args);
  return Expr{.sql = call.args[0].sql, .type = call.type(0), .name = "col"};
}

Result<Expr> ExplodeWithPosition(Call& call) {
  SKEP_TRY(RequireArrayOrMap(call));
  const bool is_map = call.type(0).kind == Kind::kMap;
  const std::vector<SqlType>& parts = call.type(0).children;
  const SqlType row =
      is_map ? SqlType::Struct({"pos", "key", "value"}, {Kind::kInt, parts[0], parts[1]})
             : SqlType::Struct({"pos", "col"}, {Kind::kInt, parts[0]});
  return call.Run(SqlType::Array(row), [is_map](Row in, Slot out) {
    out.Begin();
    for (std::size_t i = 0; i < in[0].size(); ++i) {
      const Slot made = out.Append();
      made.field(0).SetInteger(static_cast<std::int64_t>(i));
      made.field(1).Set(in[0].element(i));
      if (is_map) made.field(2).Set(in[0].value(i));
    }
  });
}

Result<Expr> InlineStructs(Call& call) {
  if (call.type(0).kind != Kind::kArray || call.type(0).children[0].kind != Kind::kStruct)
    return call.WrongType(0, "an array of structs");
  return Expr{.sql = call.args[0].sql, .type = call.type(0)};
}

// The values fill so many columns, row by row. A column's values have one type, or are bare NULLs.
Result<SqlType> StackedRow(const Call& call, std::size_t columns) {
  std::vector<std::string> names;
  std::vector<SqlType> types(columns);
  for (std::size_t i = 1; i < call.size(); ++i) {
    if (i <= columns) names.push_back(fmt::format("col{}", i - 1));
    SqlType& type = types[(i - 1) % columns];
    if (type.kind == Kind::kNull) type = call.type(i);
    if (call.type(i).kind != Kind::kNull && call.type(i) != type)
      return call.WrongType(i, ToString(type) + ", as the value above it");
  }
  return SqlType::Struct(std::move(names), std::move(types));
}

Result<Expr> StackRows(Call& call) {
  constexpr std::int64_t kMostRows = 1'000'000;
  SKEP_TRY(RequireKind(call, 0, Kind::kInt));
  SKEP_ASSIGN(const auto count, call.ConstantInteger(0));
  if (!count || *count < 1 || *count > kMostRows)
    return Refuse(fmt::format("the number of rows must be from 1 to {}", kMostRows));
  const auto rows = static_cast<std::size_t>(*count);
  const std::size_t columns = (call.size() + rows - 2) / rows;
  SKEP_ASSIGN(const SqlType row, StackedRow(call, columns));
  const auto stack = [rows, columns](Row in, Slot out) {
    out.Begin();
    for (std::size_t next = 1; next <= rows * columns;) {
      const Slot made = out.Append();
      for (std::size_t column = 0; column < columns; ++column, ++next) {
        if (next < in.size() && !in[next].is_null()) {
          made.field(column).Set(in[next]);
        } else {
          made.field(column).SetNull();
        }
      }
    }
  };
  return call.Run(SqlType::Array(row), stack, {.takes_nulls = true});
}

}  // namespace

std::vector<Function> GeneratorFunctions() {
  return {
      {"explode", 1, 1, Explode, Role::kGenerator},
      {"posexplode", 1, 1, ExplodeWithPosition, Role::kGenerator},
      {"inline", 1, 1, InlineStructs, Role::kGenerator},
      {"stack", 2, kAnyNumber, StackRows, Role::kGenerator},
  };
}

}  // namespace skep::query
