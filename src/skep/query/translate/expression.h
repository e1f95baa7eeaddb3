#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "skep/query/translate/translator.h"

namespace skep::query {

struct Grouping {
  bool Has(const Expr& value) const;

  std::vector<Expr> keys;
  bool has_sets = false;
  std::vector<std::string> conditions;  // For the HAVING, where DuckDB would give other groups.
};

// Where an expression stands.
struct Place {
  const Scope& scope;
  std::string_view clause;             // For messages.
  const Grouping* grouping = nullptr;  // Where aggregates may stand.
  const Select* windows_of = nullptr;  // Where window functions may.
  bool in_aggregate = false;
  bool is_operand = false;  // Of any call but AND, OR and NOT.
  bool is_negated = false;  // By the NOTs between here and such a call.
  // Items of the select list, for a name that is no column. In ORDER BY they come first, and so
  // they do for the names in `means_alias`.
  std::span<const Column> aliases;
  bool prefers_aliases = false;
  std::set<const Node*> means_alias;
  std::vector<Column> parameters;  // Of the lambdas around it, the innermost last.
  std::string_view row_order;      // A column that numbers the rows, if they come sorted.
};

// What an expression is made of.
struct Facts {
  void Add(const Facts& part);

  std::vector<const Node*> ungrouped;  // Columns outside any aggregate and any grouping key.
  std::set<std::string> columns;
  bool is_volatile = false;
  bool has_subquery = false;
  bool has_window = false;
};

// These give none if they have met an obstacle, and add to `facts`.
std::optional<Expr> TranslateValue(Translator& query, const Node& node, const Place& place,
                                   Facts& facts);
std::optional<Expr> TranslateCondition(Translator& query, const Node& node, const Place& place,
                                       Facts& facts);
// One value for each node, but many for a star.
std::optional<std::vector<Expr>> TranslateValues(Translator& query, std::span<const Node> nodes,
                                                 const Place& place, Facts& facts);
std::optional<std::vector<OrderKey>> TranslateOrder(Translator& query,
                                                    std::span<const SortItem> items,
                                                    const Place& place, Facts& facts);
// A constant that is not NULL or negative, as after LIMIT.
std::optional<std::int64_t> TranslateCount(Translator& query, const Node& node,
                                           std::string_view clause);
// The columns or fields that a star stands for.
std::optional<std::vector<Column>> ExpandStar(Translator& query, const Node& star,
                                              const Place& place);
// None after an obstacle.
std::optional<OrderKey> SortBy(Translator& query, const SortItem& item, const Expr& value);
// For a value that rows are grouped by: as in Spark, the group of -0.0 and 0.0 shows 0.0.
Expr AsGroupValue(Expr value);
// In grouping.cc. An item of the select list as a key of grouping sets that names it by its alias
// or position. Where a set leaves it out it is NULL, and equal expressions elsewhere are not.
Expr AsItemKey(const Node& item, const Expr& value);
// Maps have no order, and DuckDB's equality of them is not Spark's.
bool CheckOrderable(Translator& query, const Lexer& at, const SqlType& type,
                    std::string_view clause);

// In function_call.cc. A generator is a call like any other if `as_generator`, and else refused.
std::optional<Expr> TranslateCall(Translator& query, const Node& node, const Place& place,
                                  Facts& facts, bool as_generator = false);
Result<Expr> ApplyFunction(Translator& query, std::string_view name, std::vector<Expr> arguments);
bool IsGenerator(const Node& node);
// Also at any depth, but not in a subquery.
bool HasAggregate(Translator& query, const Node& node);

// In window.cc: fills `over`, `has_order` and `has_frame`. False after an obstacle.
bool TranslateWindow(Translator& query, const Window& window, const Place& place, Facts& facts,
                     Aggregation& aggregation);

// In subquery.cc.
std::optional<Expr> TranslateSubquery(Translator& query, const Node& node, const Place& place,
                                      Facts& facts);

// In duck_function.cc: a function that DuckDB has, and neither Spark nor Hive. Null if it lacks it.
Result<const Function*> FindDuckFunction(Translator& query, const std::string& name);

}  // namespace skep::query
