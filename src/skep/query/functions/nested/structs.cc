#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/nested/arguments.h"
#include "skep/query/functions/nested/parts.h"

// The functions that make STRUCTs.
namespace skep::query {
namespace {

Result<void> CheckFieldNames(const std::vector<std::string>& names) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (name.empty() || name.contains('\0'))
      return Refuse(fmt::format("a field cannot be named {}", Quote(name)));
    if (!seen.insert(ToLower(name)).second) {
      return Refuse(fmt::format("the struct would have two fields named {}", Quote(name)),
                    "give each a name of its own");
    }
  }
  return {};
}

Result<Expr> PackStruct(std::vector<std::string> names, std::span<const Expr> values) {
  SKEP_TRY(CheckFieldNames(names));
  std::vector<std::string> fields;
  std::vector<SqlType> types;
  for (std::size_t i = 0; i < values.size(); ++i) {
    fields.push_back(fmt::format("{} := {}", DuckName(names[i]), values[i].sql));
    types.push_back(values[i].type);
  }
  return Expr{.sql = fmt::format("struct_pack({})", Join(fields, ", ")),
              .type = SqlType::Struct(std::move(names), std::move(types)),
              .is_constant = std::ranges::all_of(values, &Expr::is_constant)};
}

// Each argument's own name, or else the prefix and its number.
std::vector<std::string> NamesOfArguments(const Call& call, std::string_view prefix,
                                          std::size_t first) {
  std::vector<std::string> names;
  names.reserve(call.size());
  for (const Expr& arg : call.args)
    names.push_back(arg.name.empty() ? fmt::format("{}{}", prefix, first + names.size())
                                     : arg.name);
  return names;
}

Result<Expr> MakeStruct(Call& call) {
  return PackStruct(NamesOfArguments(call, "col", 1), call.args);
}

Result<Expr> MakeNamedStruct(Call& call) {
  if (call.size() % 2 != 0) return Refuse("it takes names and values in pairs");
  std::vector<std::string> names;
  std::vector<Expr> values;
  for (std::size_t i = 0; i < call.size(); i += 2) {
    SKEP_TRY(RequireKind(call, i, Kind::kString));
    SKEP_ASSIGN(auto name, call.ConstantText(i));
    if (!name) return Refuse("the name of a field cannot be NULL");
    names.push_back(*std::move(name));
    values.push_back(call.args[i + 1]);
  }
  return PackStruct(std::move(names), values);
}

Result<Expr> ArraysZip(Call& call) { return ZipArrays(call, NamesOfArguments(call, "", 0)); }

}  // namespace

Result<Expr> ZipArrays(Call& call, std::vector<std::string> names) {
  SKEP_TRY(CheckFieldNames(names));
  std::vector<SqlType> types;
  for (std::size_t i = 0; i < call.size(); ++i) {
    SKEP_TRY(TakeKind(call, i, Kind::kArray));
    types.push_back(call.type(i).children[0]);
  }
  const SqlType element = SqlType::Struct(std::move(names), std::move(types));
  return call.Run(SqlType::Array(element), [](Row in, Slot out) {
    std::size_t longest = 0;
    for (std::size_t i = 0; i < in.size(); ++i) longest = std::max(longest, in[i].size());
    out.Begin();
    for (std::size_t at = 0; at < longest; ++at) {
      const Slot zipped = out.Append();
      for (std::size_t i = 0; i < in.size(); ++i) {
        if (at < in[i].size()) {
          zipped.field(i).Set(in[i].element(at));
        } else {
          zipped.field(i).SetNull();
        }
      }
    }
  });
}

std::vector<Function> StructFunctions() {
  return {
      {"struct", 1, kAnyNumber, MakeStruct},
      {"named_struct", 2, kAnyNumber, MakeNamedStruct},
      {"arrays_zip", 1, kAnyNumber, ArraysZip},
  };
}

}  // namespace skep::query
