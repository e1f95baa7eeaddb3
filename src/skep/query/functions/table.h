#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/query/functions/call.h"

// The one table of functions. An operator or a piece of syntax is a function too, under these
// names:
//
//   + - * / % div & | ^ ~ << >> >>> negative positive
//   = <=> != < <= > >= and or not isnull isnotnull
//   in (x, a, b, ...)    between (x, low, high)    like, ilike (x, pattern[, escape])    rlike
//   when (condition, value, ...[, otherwise])      concat, for ||
//   [] (array or map, index)                       . (struct, map or array of structs, 'name')
//   trim, ltrim, rtrim ([characters, ]text)        position (part, text)    substring    overlay
//   extract ('field', time)                        timestampadd, timestampdiff ('unit', a, b)
//   interval literal ('1', 'day', ...): each number, string and word after INTERVAL
//   date literal, timestamp literal ('text')
namespace skep::query {

enum class Role : std::uint8_t {
  kScalar,
  kHigherOrder,  // A scalar that may have lambdas.
  kVolatile,     // A scalar that answers otherwise each time.
  kAggregate,    // With or without OVER.
  kWindow,       // Only with OVER.
  // It gives an ARRAY, each of whose elements becomes a row; NULL gives none. If the result has a
  // `name`, that is the name of its one column. Otherwise the elements are STRUCTs, whose fields
  // are the columns. The name with _outer after it needs no entry.
  kGenerator,
};

inline constexpr std::size_t kAnyNumber = SIZE_MAX;

struct Function {
  std::string_view names;  // With | between them.
  std::size_t least;       // Arguments.
  std::size_t most;
  Result<Expr> (*translate)(Call& call);
  Role role = Role::kScalar;
};

// By the name in lower case. Null if it is not translated.
const Function* FindFunction(std::string_view name);
std::vector<std::string> FunctionNames();
// Checks the number of arguments, and translates.
Result<Expr> Translate(const Function& function, Call& call);

// For a function of Spark or Hive that the table lacks: what to do instead, which may be empty.
// DuckDB's function of that name must not stand in for it.
std::optional<std::string_view> FindRefusedFunction(std::string_view name);

// The parts of the table, a folder each.
std::vector<Function> LogicFunctions();
std::vector<Function> NumberFunctions();
std::vector<Function> AggregateFunctions();
std::vector<Function> TextFunctions();
std::vector<Function> TimeFunctions();
std::vector<Function> NestedFunctions();

}  // namespace skep::query
