#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "skep/query/functions/logic/parts.h"

namespace skep::query {
namespace {

// Guards repeat their operands, which doubles the text at each level of nesting.
constexpr std::size_t kLongestGuardedText = 1 << 18;

// By a kernel, or by one of DuckDB's functions that overflow.
bool OperandMayFail(const Expr& operand) {
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"skep_kernel_", "error(", "add(", "subtract(", "multiply(", "abs(", "(- "});
  return !operand.is_constant &&
         std::ranges::any_of(kMarks, [&](auto mark) { return operand.sql.contains(mark); });
}

// Spark stops at the operand that decides, so `n <> 0 AND 1 / n > 1` does not fail. DuckDB does so
// only in a CASE, which it can neither join by nor simplify. So only what may fail is put in one.
Result<Expr> TranslateAndOr(Call& call) {
  const bool has_boolean = std::ranges::contains(call.args, SqlType(Kind::kBoolean), &Expr::type);
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (call.type(i).kind == Kind::kString && !has_boolean) return call.WrongType(i, "boolean");
  }
  SKEP_TRY(call.Take({Kind::kBoolean}));
  std::size_t length = 0;
  for (const Expr& operand : call.args) length += operand.sql.size();

  std::vector<std::string> guards;
  std::string last = "{0}";
  for (std::size_t i = 1; i < call.size(); ++i) {
    if (length <= kLongestGuardedText && OperandMayFail(call.args[i])) {
      guards.push_back("(" + last + ")");
      last = fmt::format("{{{}}}", i);
    } else {
      last += fmt::format(" {} {{{}}}", call.name, i);
    }
  }
  if (guards.empty()) return call.Sql(Kind::kBoolean, last);
  const bool is_and = call.name == "and";
  std::string pattern = "CASE";
  for (const std::string& guard : guards)
    pattern += fmt::format(" WHEN {}{} THEN {}", is_and ? "NOT " : "", guard, !is_and);
  pattern += fmt::format(" WHEN {0} IS NULL THEN {1} {2} CAST(NULL AS BOOLEAN) ELSE {1} END",
                         fmt::join(guards, " IS NULL OR "), last, call.name);
  return call.Sql(Kind::kBoolean, pattern);
}

Result<Expr> TranslateNot(Call& call) {
  SKEP_TRY(call.Take({Kind::kBoolean}));
  return call.Sql(Kind::kBoolean, "NOT {0}");
}

Result<Expr> TranslateIsNull(Call& call) {
  return call.Sql(Kind::kBoolean, call.name == "isnull" ? "{0} IS NULL" : "{0} IS NOT NULL");
}

}  // namespace

std::vector<Function> ConnectiveFunctions() {
  return {
      {"and|or", 2, kAnyNumber, TranslateAndOr},
      {"not|!", 1, 1, TranslateNot},
      {"isnull|isnotnull", 1, 1, TranslateIsNull},
  };
}

}  // namespace skep::query
