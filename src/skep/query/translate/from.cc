#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/translate/relation.h"

namespace skep::query {
namespace {

using enum FromItem::Join;

constexpr std::string_view kOneRow = "(SELECT 1 AS one)";

void AddConjuncts(const Node& node, std::vector<const Node*>& conjuncts) {
  if (!node.IsCall("and") || node.args.size() != 2 || node.clauses)
    return conjuncts.push_back(&node);
  for (const Node& side : node.args) AddConjuncts(side, conjuncts);
}

Relation TranslateItem(Translator& query, const FromItem& item, const Scope* outer) {
  Relation relation;
  if (std::holds_alternative<Node>(item.source)) {
    relation.sql = kOneRow;
    JoinFunction(query, item, outer, relation);
    return relation;
  }
  if (const auto* name = std::get_if<TableName>(&item.source)) {
    relation = TranslateNamed(query, item.at, *name);
  } else if (const auto* syntax = std::get_if<Syntax>(&item.source)) {
    relation = TranslateQuery(query, **syntax, outer).Enclose();
    for (Column& column : relation.columns) column.table = {};
  } else {
    relation = TranslateFrom(query, std::get<From>(item.source), outer);
    relation.sql = "(FROM " + relation.sql + ")";
  }
  ApplyAlias(query, item.at, item.alias, relation);
  return relation;
}

std::vector<std::string> SharedNames(const Relation& left, const Relation& right) {
  std::vector<std::string> names;
  for (const Column& column : left.columns) {
    const auto is_same = [&](const Column& other) {
      return !other.needs_table && EqualsIgnoreCase(other.name, column.name);
    };
    if (!column.needs_table && std::ranges::any_of(right.columns, is_same))
      names.push_back(column.name);
  }
  return names;
}

// Adds the condition on one column of a USING, hides it on both sides, and returns the one column
// that stands for them.
Result<Column> Share(Translator& query, FromItem::Join join, const std::string& name,
                     Relation& left, Relation& right, std::vector<std::string>& conditions) {
  std::vector<Column> sides;
  for (Relation* side : {&left, &right}) {
    SKEP_ASSIGN(const Match match, FindColumn(side->columns, std::span(&name, 1)));
    if (match.column == nullptr)
      return Refuse(fmt::format("the {} side of the join has no column {}",
                                side == &left ? "left" : "right", Quote(name)));
    sides.push_back(*match.column);
    side->columns[match.column - side->columns.data()].needs_table = true;
  }
  Column shared{.name = sides[join == kRight ? 1 : 0].name,
                .value = sides[join == kRight ? 1 : 0].value,
                .has_failed = sides[0].has_failed || sides[1].has_failed};
  if (shared.has_failed) return shared;
  SKEP_ASSIGN(const Expr equal, ApplyFunction(query, "=", {sides[0].value, sides[1].value}));
  conditions.push_back(equal.sql);
  if (join == kFull) {
    SKEP_ASSIGN(shared.value, ApplyFunction(query, "coalesce", {sides[0].value, sides[1].value}));
  }
  return shared;
}

Relation JoinRelations(Translator& query, const FromItem& item, Relation left, Relation right,
                       const Scope* outer) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"});
  const FromItem::Join join = item.join;
  Relation joined{.is_unknown = left.is_unknown || right.is_unknown};
  std::vector<std::string> conditions;
  for (const std::string& name : item.is_natural ? SharedNames(left, right) : item.shared) {
    if (joined.is_unknown) break;
    auto shared = query.Note(item.at, Share(query, join, name, left, right, conditions));
    joined.is_unknown = !shared;
    if (shared) joined.columns.push_back(*std::move(shared));
  }
  // As in Spark, the columns of a USING come first.
  joined.columns.append_range(left.columns);
  const std::size_t kept = joined.columns.size();
  joined.columns.append_range(right.columns);
  if (item.on) {
    // An ON says nothing about a side whose rows the join keeps.
    std::vector<Reach> reaches;
    if (join == kInner || join == kRight || join == kSemi) reaches = left.reaches;
    if (join != kRight && join != kFull) reaches.append_range(right.reaches);
    conditions.push_back(
        TranslateFilter(query, *item.on, {.scope = {joined, outer}, .clause = "ON"}, reaches));
  }
  if (join == kSemi || join == kAnti) joined.columns.resize(kept);
  // Nor does a later filter about one that it fills with NULL.
  if (join != kRight && join != kFull) joined.reaches = std::move(left.reaches);
  if (join == kInner || join == kRight) joined.reaches.append_range(right.reaches);
  joined.sql = std::move(left.sql);
  const std::string_view lateral = item.is_lateral ? "LATERAL " : "";
  if (conditions.empty() && join == kInner) {
    joined.sql += fmt::format(" CROSS JOIN {}{}", lateral, right.sql);
  } else {
    joined.sql += fmt::format(" {} JOIN {}{} ON {}", kWords.at(std::to_underlying(join)), lateral,
                              right.sql, conditions.empty() ? "true" : Join(conditions, " AND "));
  }
  return joined;
}

bool IsPlainJoinOfGenerator(const FromItem& item) {
  const auto* call = std::get_if<Node>(&item.source);
  return call != nullptr && IsGenerator(*call) && item.join == kInner && !item.on &&
         item.shared.empty() && !item.is_natural;
}

}  // namespace

Relation TranslateFrom(Translator& query, const From& from, const Scope* outer) {
  Relation rows{.sql = std::string(kOneRow)};
  for (const FromItem& item : from) {
    if (item.join == kLateralView || IsPlainJoinOfGenerator(item)) {
      JoinFunction(query, item, outer, rows);
    } else if (&item == from.data()) {
      rows = TranslateItem(query, item, outer);
    } else {
      const Scope lateral{rows, outer};
      Relation right = TranslateItem(query, item, item.is_lateral ? &lateral : outer);
      rows = JoinRelations(query, item, std::move(rows), std::move(right), outer);
    }
  }
  return rows;
}

std::string TranslateFilter(Translator& query, const Node& condition, const Place& place,
                            std::span<const Reach> reaches) {
  std::vector<const Node*> conjuncts;
  AddConjuncts(condition, conjuncts);
  std::vector<std::string> parts;
  for (const Node* conjunct : conjuncts) {
    Facts facts;
    auto value = conjuncts.size() == 1 ? TranslateCondition(query, *conjunct, place, facts)
                                       : TranslateValue(query, *conjunct, place, facts);
    if (value && value->type.kind != Kind::kBoolean)
      value = query.Note(conjunct->at, ApplyFunction(query, "and", {Expr::Boolean(true), *value}));
    if (!value) continue;
    parts.push_back(value->sql);
    if (facts.is_volatile || facts.has_subquery) continue;
    for (const Reach& reach : reaches) {
      if (std::ranges::all_of(facts.columns,
                              [&](const auto& column) { return reach.keys.contains(column); }))
        query.demands[reach.demand].conditions.push_back({value->sql, reach.keys});
    }
  }
  return Join(parts, " AND ");
}

}  // namespace skep::query
