#pragma once

#include <memory>
#include <string_view>

#include "skep/base/result.h"
#include "skep/schema/lexer.h"

// Reads HiveQL's queries, by Spark's grammar. The script must outlive the results. Failures give
// the line, the column and a caret.
namespace skep::query {

// The hint for what only Spark can run.
inline constexpr std::string_view kRunInSpark =
    "run the query in Spark, and commit its rows with "
    "skep.spark.overwrite(spark.sql(query), table) or skep.spark.append";

struct QueryNode;
using Syntax = std::shared_ptr<const QueryNode>;

// Whether SELECT, WITH, VALUES, FROM or TABLE comes next, also after parentheses.
bool AtQuery(Lexer lexer);

// What may stand before an INSERT: WITH, FROM, both or neither.
struct Prelude {
  Syntax syntax;
  bool has_from = false;
};
Result<Prelude> ParsePrelude(Lexer& lexer);

// Reads a query, and stops before the first token that cannot belong to it. After a prelude with
// FROM, that is one SELECT which has no FROM of its own.
Result<Syntax> ParseQuery(Lexer& lexer, const Prelude& prelude = {});

}  // namespace skep::query
