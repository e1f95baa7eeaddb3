#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/catalog/catalog.h"
#include "skep/sql/query/engine.h"
#include "skep/sql/query/text.h"

// What skep must know about a query, from DuckDB's syntax tree.
namespace skep {

// A part of a WHERE or an ON. The same values of its columns always give the same answer.
struct Condition {
  std::string tree;
  std::vector<std::string> columns;  // Without their tables, in lower case.
};

struct TableUse {
  TableName name;  // The database is empty unless the query names one.
  std::string alias;
  std::size_t begin = 0;  // Of the name, in the query's text.
  std::size_t end = 0;
  // A row of the table that fails one of these, if it is about that row alone, changes no result.
  std::vector<Condition> conditions;
};

struct QueryOutline {
  struct Call {
    std::string function;
    std::size_t offset = 0;
  };

  std::vector<TableUse> tables;  // In the order of the text.
  std::vector<Call> calls;
};

// Fails with kBadInput for a syntax error, giving the line, the column and a caret.
Result<QueryOutline> Outline(Engine& engine, const QueryText& query);

// The same failure for a call of a function that DuckDB lacks.
Result<void> CheckQueries(Engine& engine, std::span<const QueryText* const> queries);

// The first column of the rows of `scan` that meet the condition. `scan` stands for `use` in it.
Result<std::vector<std::string>> SelectWhere(Engine& engine, const std::string& scan,
                                             const TableUse& use, const Condition& condition);

}  // namespace skep
