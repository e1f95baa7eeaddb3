#include <numeric>

#include <fmt/format.h>

#include "skep/query/syntax/grammar.h"

namespace skep::query {
namespace {

using Sets = std::vector<GroupBy::Set>;

// As in Hive.
constexpr std::size_t kMostSets = 4096;

Result<Sets> Multiply(const Lexer& at, const Sets& left, const Sets& right) {
  if (left.size() * right.size() > kMostSets)
    return at.Reject(fmt::format("GROUP BY has more than {} grouping sets", kMostSets));
  Sets product;
  for (const auto& first : left) {
    for (const auto& second : right) product.emplace_back(first).append_range(second);
  }
  return product;
}

Result<Sets> Expand(const Lexer& at, const Sets& parts, bool is_cube) {
  Sets sets(1);
  for (const auto& part : parts) {
    if (is_cube) {
      SKEP_ASSIGN(sets, Multiply(at, sets, {part, {}}));
    } else {
      sets.push_back(GroupBy::Set(sets.back()));
      sets.back().append_range(part);
    }
  }
  return sets;
}

bool AtAnalytics(const Lexer& lexer) {
  return lexer.At("ROLLUP (") || lexer.At("CUBE (") || lexer.At("GROUPING SETS");
}

}  // namespace

Result<GroupBy> Grammar::ReadGroupBy() {
  const Lexer at = lexer_;
  GroupBy group_by{.is_all = lexer_.Accept("ALL")};
  if (group_by.is_all || lexer_.Accept("( )")) return group_by;
  Sets sets(1);
  bool has_sets = false;
  do {
    if (AtAnalytics(lexer_)) {
      has_sets = true;
      SKEP_ASSIGN(const Sets item, ReadGroupingItem(group_by));
      SKEP_ASSIGN(sets, Multiply(at, sets, item));
    } else {
      SKEP_ASSIGN(Node key, ReadExpression());
      for (auto& set : sets) set.push_back(group_by.keys.size());
      group_by.keys.push_back(std::move(key));
    }
  } while (lexer_.Accept(","));
  if (has_sets) {
    group_by.sets = std::move(sets);
  } else if (lexer_.At("GROUPING SETS")) {
    SKEP_ASSIGN(group_by.sets, ReadGroupingItem(group_by));
  } else if (const bool is_cube = lexer_.Accept("WITH CUBE");
             is_cube || lexer_.Accept("WITH ROLLUP")) {
    Sets parts;
    for (const std::size_t key : sets.front()) parts.push_back({key});
    SKEP_ASSIGN(group_by.sets, Expand(at, parts, is_cube));
  }
  return group_by;
}

Result<Sets> Grammar::ReadGroupingItem(GroupBy& group_by) {
  const Lexer at = lexer_;
  const Level level(*this);
  SKEP_TRY(level.Check(at));
  const bool is_cube = lexer_.Accept("CUBE");
  const bool is_list = !is_cube && !lexer_.Accept("ROLLUP") && lexer_.Accept("GROUPING SETS");
  SKEP_TRY(lexer_.Expect("("));
  Sets parts;
  do {
    if (is_list && AtAnalytics(lexer_)) {
      SKEP_ASSIGN(const Sets inner, ReadGroupingItem(group_by));
      parts.append_range(inner);
    } else {
      SKEP_ASSIGN(parts.emplace_back(), ReadGroupingSet(group_by));
    }
  } while (lexer_.Accept(","));
  SKEP_TRY(lexer_.Expect(")"));
  return is_list ? parts : Expand(at, parts, is_cube);
}

Result<GroupBy::Set> Grammar::ReadGroupingSet(GroupBy& group_by) {
  if (lexer_.Accept("( )")) return GroupBy::Set();
  SKEP_ASSIGN(auto keys, ReadRow());
  GroupBy::Set set(keys.size());
  std::ranges::iota(set, group_by.keys.size());
  group_by.keys.append_range(keys);
  return set;
}

}  // namespace skep::query
