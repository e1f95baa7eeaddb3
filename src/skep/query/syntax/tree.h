#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "skep/catalog/catalog.h"
#include "skep/query/syntax/parser.h"
#include "skep/query/types/sql_type.h"

// A query as it was written. Names keep their case, except those of functions and tables.
namespace skep::query {

struct CallClauses;

// An expression. Operators and most other syntax are calls, under the names in functions/table.h.
struct Node {
  enum class Is : std::uint8_t {
    kLiteral,  // `text` of `type`. A BINARY is in hexadecimal.
    kName,     // `names`, which had dots between them.
    kStar,     // Of the table or struct `names`, if any, without the columns in `args`.
    kCall,     // Of the function `text`.
    kCast,     // Of args[0] to `type`.
    kTryCast,
    kAlias,     // args[0] AS `names`.
    kLambda,    // `names` -> args[0].
    kSubquery,  // The one value of `query`.
    kExists,
    kInQuery,  // `args` IN `query`.
  };

  bool IsCall(std::string_view function) const { return is == Is::kCall && text == function; }

  Lexer at;
  Is is = Is::kCall;
  std::string text;
  std::vector<std::string> names;
  SqlType type;
  std::vector<Node> args;
  std::shared_ptr<const CallClauses> clauses;  // Null if a call has none.
  Syntax query;
  int height = 1;
};

struct SortItem {
  Node value;
  bool descending = false;
  bool nulls_first = true;
};

struct FrameBound {
  std::string words;           // Such as "CURRENT ROW", or "PRECEDING".
  std::optional<Node> offset;  // Before those.
};

struct Window {
  Lexer at;
  std::string name;  // If it only names one of the WINDOW clause.
  std::vector<Node> partition;
  std::vector<SortItem> order;
  bool is_range = false;
  std::vector<FrameBound> frame;  // None, or both ends.
};

struct CallClauses {
  bool distinct = false;
  std::optional<bool> ignores_nulls;
  std::vector<SortItem> within_group;
  std::optional<Node> filter;
  std::optional<Window> over;
};

struct Alias {
  std::string name;
  std::vector<std::string> columns;
};

struct FromItem;
using From = std::vector<FromItem>;  // Each is joined to all before it.

struct FromItem {
  enum class Join : std::uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti, kLateralView };

  Lexer at;
  std::variant<TableName, Syntax, Node, From> source;  // A Node calls a function.
  Alias alias;
  Join join = Join::kInner;
  bool is_lateral = false;
  bool is_outer = false;  // LATERAL VIEW OUTER.
  bool is_natural = false;
  std::vector<std::string> shared;  // USING.
  std::optional<Node> on;
};

struct GroupBy {
  using Set = std::vector<std::size_t>;  // Of `keys`.

  std::vector<Node> keys;
  std::vector<Set> sets;  // Empty without ROLLUP, CUBE and GROUPING SETS.
  bool is_all = false;
};

struct Select {
  bool distinct = false;
  std::vector<Node> items;
  From from;
  std::optional<Node> where;
  std::optional<GroupBy> group_by;
  std::optional<Node> having;
  std::optional<Node> qualify;
  std::vector<std::pair<std::string, Window>> windows;
};

struct Values {
  std::vector<std::vector<Node>> rows;
  Alias alias;
};

// From left to right.
struct SetOperations {
  struct Step {
    std::string operation;  // Such as "UNION ALL"; empty for the first.
    Syntax query;
  };

  std::vector<Step> steps;
};

struct NamedQuery {
  Lexer at;
  Alias alias;
  Syntax query;
};

struct QueryNode {
  Lexer at;
  std::vector<NamedQuery> with;
  std::variant<Select, Values, SetOperations, Syntax> body;
  std::vector<SortItem> order;
  std::optional<Node> limit;
  std::optional<Node> offset;
};

}  // namespace skep::query
