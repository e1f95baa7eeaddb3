#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/syntax/grammar.h"

namespace skep::query {
namespace {

using enum FromItem::Join;

constexpr auto kAfterValue = std::to_array<std::string_view>(
    {"FROM",    "WHERE",      "GROUP BY",      "HAVING", "QUALIFY", "WINDOW", "ORDER BY",
     "SORT BY", "CLUSTER BY", "DISTRIBUTE BY", "LIMIT",  "OFFSET",  "UNION",  "INTERSECT",
     "EXCEPT",  "MINUS",      "LATERAL VIEW",  "INSERT", "SELECT",  "SET"});
constexpr auto kAfterTable = std::to_array<std::string_view>(
    {"JOIN", "ON", "USING", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL"});

constexpr auto kJoins = std::to_array<std::pair<std::string_view, FromItem::Join>>({
    {"JOIN", kInner},
    {"INNER JOIN", kInner},
    {"CROSS JOIN", kInner},
    {"LEFT JOIN", kLeft},
    {"LEFT OUTER JOIN", kLeft},
    {"RIGHT JOIN", kRight},
    {"RIGHT OUTER JOIN", kRight},
    {"FULL JOIN", kFull},
    {"FULL OUTER JOIN", kFull},
    {"SEMI JOIN", kSemi},
    {"LEFT SEMI JOIN", kSemi},
    {"ANTI JOIN", kAnti},
    {"LEFT ANTI JOIN", kAnti},
});

constexpr auto kUnsupportedAfterTable =
    std::to_array<std::pair<std::string_view, std::string_view>>({
        {"TABLESAMPLE", "filter by rand(), or by the hash of a column"},
        {"PIVOT", "aggregate with FILTER (WHERE ...) for each column"},
        {"UNPIVOT", "use LATERAL VIEW stack(...)"},
    });

Result<void> RefuseAfterTable(const Lexer& lexer) {
  for (const auto& [word, hint] : kUnsupportedAfterTable) {
    if (lexer.At(word))
      return lexer.Reject(fmt::format("{} is not supported", word), std::string(hint));
  }
  return {};
}

}  // namespace

bool Grammar::AtAlias(bool of_table) const {
  if (lexer_.PeekWord().empty()) return lexer_.At("`");
  return !AtNumber(lexer_) && !AtAny(lexer_, kAfterValue) &&
         !(of_table && AtAny(lexer_, kAfterTable));
}

Result<std::vector<std::string>> Grammar::ReadNamesInParentheses() {
  SKEP_TRY(lexer_.Expect("("));
  SKEP_ASSIGN(auto names, ReadList(&Grammar::ReadName));
  SKEP_TRY(lexer_.Expect(")"));
  return names;
}

Result<Alias> Grammar::ReadAlias() {
  Alias alias;
  SKEP_TRY(RefuseAfterTable(lexer_));
  if (!lexer_.Accept("AS") && !AtAlias(/*of_table=*/true)) return alias;
  SKEP_ASSIGN(alias.name, ReadName());
  if (lexer_.At("(")) {
    SKEP_ASSIGN(alias.columns, ReadNamesInParentheses());
  }
  SKEP_TRY(RefuseAfterTable(lexer_));
  return alias;
}

Result<TableName> Grammar::ReadTableName() {
  const Lexer at = lexer_;
  std::vector<std::string> parts;
  do {
    SKEP_ASSIGN(const std::string name, lexer_.Identifier("a table"));
    // Hive also writes `db.table`.
    for (const std::string_view part : Split(name, '.')) parts.push_back(ToLower(part));
  } while (lexer_.Accept("."));
  if (parts.size() == 3 && parts.front() == "spark_catalog") parts.erase(parts.begin());
  if (parts.size() > 2) return at.Reject("a table's name cannot have a catalog", "write db.table");
  if (const auto valid = TableName::Parse(skep::Join(parts, ".")); !valid)
    return at.Reject(valid.error().message, valid.error().hint);
  return TableName{.database = parts.size() == 2 ? parts.front() : "", .table = parts.back()};
}

Result<From> Grammar::ReadFrom() {
  const Level level(*this);
  SKEP_TRY(level.Check(lexer_));
  SKEP_ASSIGN(FromItem first, ReadFromItem());
  From from{std::move(first)};
  while (true) {
    SKEP_TRY(ReadLateralViews(from));
    const bool is_natural = lexer_.Accept("NATURAL");
    const auto* join =
        std::ranges::find_if(kJoins, [&](const auto& known) { return lexer_.Accept(known.first); });
    const bool is_listed = join == kJoins.end();
    if (is_listed && is_natural) return lexer_.Expected("JOIN");
    if (is_listed && !lexer_.Accept(",")) return from;
    SKEP_ASSIGN(FromItem item, ReadFromItem());
    item.join = is_listed ? kInner : join->second;
    item.is_natural = is_natural;
    if (!is_listed && !is_natural && lexer_.Accept("ON")) {
      SKEP_ASSIGN(item.on, ReadExpression());
    } else if (!is_listed && !is_natural && lexer_.Accept("USING")) {
      SKEP_ASSIGN(item.shared, ReadNamesInParentheses());
    }
    from.push_back(std::move(item));
  }
}

Result<FromItem> Grammar::ReadFromItem() {
  const bool is_lateral = lexer_.Accept("LATERAL");
  FromItem item{.at = lexer_, .is_lateral = is_lateral};
  SKEP_TRY(ReadSource(item));
  if (item.alias.name.empty()) {
    SKEP_ASSIGN(item.alias, ReadAlias());
  }
  return item;
}

Result<void> Grammar::ReadSource(FromItem& item) {
  SKEP_ASSIGN(Syntax query, ReadQueryInParentheses());
  if (query) {
    item.source = std::move(query);
  } else if (lexer_.Accept("(")) {
    SKEP_ASSIGN(item.source, ReadFrom());
    SKEP_TRY(lexer_.Expect(")"));
  } else if (lexer_.Accept("VALUES")) {
    SKEP_ASSIGN(Values values, ReadValues());
    item.alias = values.alias;
    item.source =
        std::make_shared<const QueryNode>(QueryNode{.at = item.at, .body = std::move(values)});
  } else if (Lexer after = lexer_; after.Identifier("") && after.Accept("(")) {
    lexer_ = after;
    SKEP_ASSIGN(item.source, ReadCall(item.at, ToLower(item.at.PeekWord())));
  } else if (lexer_.At("FROM") || lexer_.At("WHERE")) {
    return lexer_.Expected("a table");
  } else {
    SKEP_ASSIGN(item.source, ReadTableName());
  }
  return {};
}

Result<void> Grammar::ReadLateralViews(From& from) {
  while (lexer_.Accept("LATERAL VIEW")) {
    const bool is_outer = lexer_.Accept("OUTER");
    FromItem view{.at = lexer_, .join = kLateralView, .is_outer = is_outer};
    SKEP_ASSIGN(const std::string function, lexer_.Identifier("a function"));
    SKEP_TRY(lexer_.Expect("("));
    SKEP_ASSIGN(view.source, ReadCall(view.at, ToLower(function)));
    // Spark would take this AS for the name.
    if (!lexer_.At("AS")) {
      SKEP_ASSIGN(view.alias.name, lexer_.Identifier("a name for the lateral view"));
    }
    if (lexer_.Accept("AS") || AtAlias(/*of_table=*/true)) {
      SKEP_ASSIGN(view.alias.columns, ReadList(&Grammar::ReadName));
    }
    from.push_back(std::move(view));
  }
  return {};
}

}  // namespace skep::query
