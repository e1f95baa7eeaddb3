#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/logic/parts.h"

namespace skep::query {
namespace {

// Spark takes the result for no literal, and for no CHAR, even if the type stays.
Result<Expr> TranslateCastFunction(Call& call) {
  SKEP_ASSIGN(const Type type, ParseType(call.name));
  SKEP_ASSIGN(const Expr cast, Cast(call.query, call.args[0], SqlType::Of(type)));
  return Expr{.sql = cast.sql, .type = cast.type, .is_constant = cast.is_constant};
}

Result<Expr> TranslateTypeOf(Call& call) { return Expr::String(ToString(call.type(0))); }

Result<Expr> TranslateCurrentDatabase(Call& call) { return Expr::String(call.query.database); }

}  // namespace

std::vector<Function> LogicFunctions() {
  std::vector<Function> functions = {
      {"boolean|tinyint|smallint|int|bigint|float|double|decimal|string|binary|date|timestamp", 1,
       1, TranslateCastFunction},
      {"typeof", 1, 1, TranslateTypeOf},
      {"current_database|current_schema", 0, 0, TranslateCurrentDatabase},
  };
  for (const auto& part : {ComparisonFunctions(), ConnectiveFunctions(), ConditionalFunctions()})
    functions.insert(functions.end(), part.begin(), part.end());
  return functions;
}

}  // namespace skep::query
