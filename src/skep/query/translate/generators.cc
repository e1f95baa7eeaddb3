#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/cast.h"
#include "skep/query/translate/relation.h"

namespace skep::query {
namespace {

// range([start, ]end[, step[, tasks]])
Result<Relation> RangeOf(Translator& query, std::vector<Expr> arguments) {
  constexpr std::size_t kMostArguments = 4;
  if (arguments.empty() || arguments.size() > kMostArguments)
    return Refuse("range takes 1 to 4 arguments");
  Call call(query, "range", std::move(arguments));
  std::vector<std::string> numbers;
  for (std::size_t i = 0; i < std::min<std::size_t>(call.size(), 3); ++i) {
    SKEP_TRY(call.Take(i, Kind::kBigInt));
    SKEP_ASSIGN(const auto number, call.ConstantInteger(i));
    if (!number || (i == 2 && number == 0)) return Refuse("range takes no NULL, and no step of 0");
    numbers.push_back(Expr::Integer(*number, Kind::kBigInt).sql);
  }
  Relation range{.columns = {query.NewColumn("id", {.type = Kind::kBigInt})}};
  range.sql = fmt::format("range({}) AS {}({})", Join(numbers, ", "), query.FreshName(),
                          range.SelectList());
  return range;
}

}  // namespace

std::vector<Column> Generate(Translator& query, const Node& call, const Expr& array, bool is_outer,
                             Relation& rows) {
  std::string list = array.sql;
  if (is_outer || call.text.ends_with("_outer")) {
    const std::string name = query.FreshName();
    rows.sql = fmt::format("(SELECT *, {} AS {} FROM {})", list, name, rows.sql);
    list = fmt::format("CASE WHEN len({0}) > 0 THEN {0} ELSE CAST([NULL] AS {1}) END", name,
                       DuckType(array.type));
  }
  const Column element = query.NewColumn(array.name, {.type = array.type.children[0]});
  rows.sql = fmt::format("(SELECT *, unnest({}) AS {} FROM {})", list, element.value.sql, rows.sql);
  if (!array.name.empty()) return {element};
  const SqlType& type = element.value.type;
  std::vector<Column> columns;
  std::string items;
  for (std::size_t i = 0; i < type.names.size(); ++i) {
    columns.push_back(query.NewColumn(type.names[i], {.type = type.children[i]}));
    items += fmt::format(", struct_extract({}, {}) AS {}", element.value.sql,
                         DuckString(type.names[i]), columns.back().value.sql);
  }
  rows.sql = fmt::format("(SELECT *{} FROM {})", items, rows.sql);
  return columns;
}

void JoinFunction(Translator& query, const FromItem& item, const Scope* outer, Relation& rows) {
  const Node& call = std::get<Node>(item.source);
  const Scope scope{rows, outer};
  const Place place{.scope = scope, .clause = "FROM"};
  Facts facts;
  Relation made = Relation::Unknown();
  if (call.text == "range" && item.join != FromItem::Join::kLateralView) {
    if (auto arguments = TranslateValues(query, call.args, place, facts))
      made = query.Note(call.at, RangeOf(query, *std::move(arguments))).value_or(made);
    rows.sql = made.sql;
  } else if (!IsGenerator(call)) {
    query.Report(call.at, Quote(call.text) + " is no function that makes rows",
                 fmt::format("those are explode, posexplode, inline, stack and json_tuple, and "
                             "after FROM range; if it is a UDTF, {}",
                             kRunInSpark));
  } else if (const auto array = TranslateCall(query, call, place, facts, /*as_generator=*/true)) {
    made = {.columns = Generate(query, call, *array, item.is_outer, rows)};
  }
  ApplyAlias(query, item.at, item.alias, made);
  rows.columns.append_range(made.columns);
  rows.is_unknown = rows.is_unknown || made.is_unknown;
}

}  // namespace skep::query
