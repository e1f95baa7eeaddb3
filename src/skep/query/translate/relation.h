#pragma once

#include <span>
#include <string>
#include <vector>

#include <functional>
#include "skep/query/translate/expression.h"

// Queries and the items of their FROM. After an obstacle these still give what is known of the
// columns. `outer` is null unless the query may use the columns of one around it.
namespace skep::query {

// In whole_query.cc. With `mixes_types`, a column of VALUES that has no common type becomes text,
// for an INSERT to read.
Relation TranslateQuery(Translator& query, const QueryNode& node, const Scope* outer,
                        bool mixes_types = false);
// A query with these values of the rows of the query `rows` as its columns, under the same names.
Relation Project(Translator& query, const Relation& rows, std::span<const Expr> values);
// The columns get the alias's name as their table, and its columns' names.
void ApplyAlias(Translator& query, const Lexer& at, const Alias& alias, Relation& relation);

// In select.cc. It sorts by `order`.
Relation TranslateSelect(Translator& query, const Select& select, std::span<const SortItem> order,
                         const Scope* outer);

// In grouping.cc. Gives what follows GROUP BY, and fills `grouping`.
std::string TranslateGroupBy(Translator& query, const GroupBy& group_by,
                             std::span<const Node> items, const Scope& scope, Grouping& grouping);
// A number in GROUP BY or ORDER BY names an item of the select list. None for any other node; 0
// after an obstacle.
std::optional<std::size_t> PositionOf(Translator& query, const Node& node, std::size_t items);

// In from.cc.
Relation TranslateFrom(Translator& query, const From& from, const Scope* outer);

// In filter.cc. The SQL of a WHERE or an ON. Its parts that are about a table's keys narrow what is
// read. Those that have a subquery pass through `move_subquery`.
std::string TranslateFilter(Translator& query, const Node& condition, const Place& place,
                            std::span<const Reach> reaches,
                            const std::function<std::string(std::string)>& move_subquery = {});

// In sources.cc: a table, a view, or a query of a WITH.
Relation TranslateNamed(Translator& query, const Lexer& at, const TableName& name);

// In generators.cc. Gives the item of a FROM `rows` one row for each element of `array`, and
// returns the new columns.
std::vector<Column> Generate(Translator& query, const Node& call, const Expr& array, bool is_outer,
                             Relation& rows);
// A function after FROM or LATERAL VIEW, as a join with `rows`.
void JoinFunction(Translator& query, const FromItem& item, const Scope* outer, Relation& rows);

// In set_operations.cc.
Relation TranslateSetOperations(Translator& query, const SetOperations& operations,
                                const Scope* outer);
Relation TranslateRows(Translator& query, const Lexer& at, const Values& values, const Scope* outer,
                       bool mixes_types);

}  // namespace skep::query
