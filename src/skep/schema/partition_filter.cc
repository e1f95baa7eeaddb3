#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/schema/lexer.h"
#include "skep/schema/partition.h"
#include "skep/schema/sort_key.h"

namespace skep {
namespace {

Result<std::size_t> ParseKey(Lexer& lexer, std::span<const Field> keys) {
  const Lexer start = lexer;
  SKEP_ASSIGN(const std::string name, lexer.Identifier("a partition key"));
  std::vector<std::string> names;
  for (const Field& key : keys) {
    if (EqualsIgnoreCase(key.name, name)) return names.size();
    names.push_back(key.name);
  }
  std::string hint = DidYouMean(name, names);
  if (hint.empty()) {
    hint = keys.empty() ? "the table is not partitioned" : "the keys are " + Join(names, ", ");
  }
  return start.Reject(Quote(name) + " is not a partition key", std::move(hint));
}

Result<std::string> ParseOperand(Lexer& lexer, const Field& key) {
  const Lexer start = lexer;
  std::string text;
  if (lexer.AtString()) {
    SKEP_ASSIGN(text, lexer.String("a value"));
  } else {
    text = lexer.Bare(",()=<>'\"");
    if (text.empty()) return start.Expected("a value");
    if (EqualsIgnoreCase(text, "null")) text.clear();
  }
  if (PartitionSegment({}, text) == PartitionSegment({}, std::nullopt)) {
    return start.Reject("a comparison never matches the partition of NULL and empty values",
                        fmt::format("write {} IS NULL", QuoteIdentifier(key.name)));
  }
  if (auto operand = SortKey(key.type.kind, text)) return *std::move(operand);
  return start.Reject(fmt::format("{} is not a value of the key {}, whose type is {}", Quote(text),
                                  Quote(key.name), ToString(key.type)));
}

}  // namespace

Result<PartitionFilter::Condition> PartitionFilter::ParseCondition(Lexer& lexer,
                                                                   std::span<const Field> keys) {
  // A phrase comes before those that it starts with.
  static constexpr auto kTests = std::to_array<std::pair<std::string_view, Test>>({
      {"IS NULL", Test::kNull},
      {"IS NOT NULL", Test::kNotNull},
      {"IN (", Test::kIn},
      {"NOT IN (", Test::kNotIn},
      {"==", Test::kIn},
      {"=", Test::kIn},
      {"!=", Test::kNotIn},
      {"<>", Test::kNotIn},
      {"<=", Test::kAtMost},
      {"<", Test::kLess},
      {">=", Test::kAtLeast},
      {">", Test::kGreater},
  });
  SKEP_ASSIGN(const std::size_t key, ParseKey(lexer, keys));
  for (const auto& [phrase, test] : kTests) {
    if (!lexer.Accept(phrase)) continue;
    Condition condition{.key = key, .kind = keys[key].type.kind, .test = test};
    if (test == Test::kNull || test == Test::kNotNull) return condition;
    const bool list = phrase.ends_with('(');
    do {
      SKEP_ASSIGN(condition.operands.emplace_back(), ParseOperand(lexer, keys[key]));
    } while (list && lexer.Accept(","));
    if (list) SKEP_TRY(lexer.Expect(")"));
    return condition;
  }
  return lexer.Expected("=, !=, <, <=, >, >=, IN (...), IS NULL or IS NOT NULL");
}

Result<PartitionFilter> PartitionFilter::Parse(std::string_view text, std::span<const Field> keys) {
  PartitionFilter filter;
  if (Trim(text).empty()) return filter;
  Lexer lexer(text, ErrorCode::kUsage);
  do {
    SKEP_ASSIGN(filter.conditions_.emplace_back(), ParseCondition(lexer, keys));
  } while (lexer.Accept("AND") || lexer.Accept(","));
  if (lexer.AtEnd()) return filter;
  return lexer.Expected("AND or a comma", lexer.At("OR")
                                              ? "choose several values with IN (a, b)"
                                              : "quote a value that has spaces or symbols in it");
}

bool PartitionFilter::Holds(const Condition& condition, const PartitionValue& value) {
  const auto key = value ? SortKey(condition.kind, *value) : std::nullopt;
  if (!key) return condition.test == Test::kNull;
  switch (condition.test) {
    case Test::kIn:
      return std::ranges::contains(condition.operands, *key);
    case Test::kNotIn:
      return !std::ranges::contains(condition.operands, *key);
    case Test::kLess:
      return *key < condition.operands.front();
    case Test::kAtMost:
      return *key <= condition.operands.front();
    case Test::kGreater:
      return *key > condition.operands.front();
    case Test::kAtLeast:
      return *key >= condition.operands.front();
    case Test::kNull:
      return false;
    case Test::kNotNull:
      return true;
  }
  std::unreachable();
}

bool PartitionFilter::Admits(std::span<const PartitionValue> values) const {
  return std::ranges::all_of(conditions_, [&](const Condition& condition) {
    return condition.key >= values.size() || Holds(condition, values[condition.key]);
  });
}

}  // namespace skep
