#include "skep/sql/query/outline.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "skep/base/shared_work.h"
#include "skep/base/text.h"
#include "skep/sql/clauses.h"

namespace skep {
namespace {

using Json = nlohmann::json;
using Conditions = std::vector<Condition>;

constexpr std::string_view kCannotOutline = "DuckDB's syntax tree is not as expected";

constexpr auto kPlainClasses = std::to_array<std::string_view>(
    {"BETWEEN", "CASE", "CAST", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT", "OPERATOR"});
// Any other may read the clock or draw a number, and answer otherwise the second time.
constexpr auto kPlainFunctions = std::to_array<std::string_view>(
    {"abs",         "concat",    "concat_ws",      "date_part", "date_trunc",
     "day",         "hour",      "left",           "length",    "lower",
     "lpad",        "month",     "regexp_matches", "replace",   "right",
     "starts_with", "strftime",  "strptime",       "substr",    "substring",
     "to_days",     "to_months", "trim",           "trunc",     "upper",
     "year"});
// DuckDB's binder knows these, and its catalog does not.
constexpr auto kBoundFunctions = std::to_array<std::string_view>({"date", "unlist", "unnest"});

constexpr auto kHiveFunctions = std::to_array<UnsupportedPhrase>({
    {"collect_list", "list(x) FILTER (WHERE x IS NOT NULL)"},
    {"current_timestamp", "now()"},
    {"date_format", "strftime(time, '%Y-%m-%d')"},
    {"explode", "unnest(list)"},
    {"from_unixtime", "to_timestamp(seconds)"},
    {"get_json_object", "json_extract_string(text, path)"},
    {"named_struct", "{name: value}"},
    {"nvl", "coalesce(a, b)"},
    {"size", "len(list) or cardinality(map)"},
    {"to_date", "CAST(x AS DATE)"},
    {"unix_timestamp", "epoch(time)"},
});

std::string TextOf(const Json& node, const char* key) {
  const auto found = node.find(key);
  return found != node.end() && found->is_string() ? found->get<std::string>() : "";
}

bool Has(const Json& node, const char* key) { return node.contains(key) && !node.at(key).empty(); }

// Also collects the columns.
bool IsPlain(const Json& node, std::vector<std::string>& columns) {
  if (!node.is_structured()) return true;
  const std::string kind = TextOf(node, "class");
  if (kind == "COLUMN_REF")
    columns.push_back(ToLower(node.at("column_names").back().get<std::string>()));
  const bool is_plain = kind.empty() || std::ranges::contains(kPlainClasses, kind) ||
                        (kind == "FUNCTION" &&
                         (node.at("is_operator").get<bool>() ||
                          std::ranges::contains(kPlainFunctions, TextOf(node, "function_name"))));
  return is_plain &&
         std::ranges::all_of(node, [&](const Json& child) { return IsPlain(child, columns); });
}

void AddConditions(const Json& node, Conditions& conditions) {
  if (TextOf(node, "type") == "CONJUNCTION_AND") {
    for (const Json& child : node.at("children")) AddConditions(child, conditions);
  } else if (Condition found; node.is_object() && IsPlain(node, found.columns)) {
    found.tree = node.dump();
    conditions.push_back(std::move(found));
  }
}

class Outliner {
 public:
  explicit Outliner(const QueryText& query) : query_(query) {}

  Result<QueryOutline> Run(const Json& root) && {
    SKEP_TRY(Visit(root, {}));
    std::ranges::sort(outline_.tables, {}, &TableUse::begin);
    // The tree repeats some parts of the text, such as a named window.
    const auto repeats = std::ranges::unique(outline_.tables, {}, &TableUse::begin);
    outline_.tables.erase(repeats.begin(), repeats.end());
    return std::move(outline_);
  }

 private:
  Result<void> Visit(const Json& node, const Conditions& conditions) {
    if (!node.is_structured()) return {};
    const std::string type = TextOf(node, "type");
    if (type == "BASE_TABLE") return AddTable(node, conditions);
    if (type == "JOIN") return VisitJoin(node, conditions);
    if (TextOf(node, "class") == "FUNCTION" && !node.at("is_operator").get<bool>())
      outline_.calls.push_back({TextOf(node, "function_name"), node.at("query_location")});

    const std::size_t outer_names = with_names_.size();
    if (type == "RECURSIVE_CTE_NODE") with_names_.push_back(ToLower(TextOf(node, "cte_name")));
    if (node.contains("cte_map")) {
      for (const Json& named : node.at("cte_map").at("map")) {
        SKEP_TRY(Visit(named.at("value"), {}));
        with_names_.push_back(ToLower(TextOf(named, "key")));
      }
    }
    Conditions where;
    if (type == "SELECT_NODE" && !Has(node, "sample"))
      AddConditions(node.at("where_clause"), where);
    for (const auto& [key, child] : node.items()) {
      if (key != "cte_map") SKEP_TRY(Visit(child, key == "from_table" ? where : Conditions()));
    }
    with_names_.resize(outer_names);
    return {};
  }

  // A WHERE says nothing about a side that the join fills with NULL, nor an ON about one whose
  // rows it keeps.
  Result<void> VisitJoin(const Json& join, Conditions where) {
    const std::string how = TextOf(join, "ref_type");
    const bool is_plain = (how == "REGULAR" || how == "CROSS") && !Has(join, "sample") &&
                          TextOf(join, "alias").empty();
    // Such a name may mean the column of either side.
    for (const Json& shared : join.at("using_columns")) {
      std::erase_if(where, [&](const Condition& condition) {
        return std::ranges::contains(condition.columns, ToLower(shared.get<std::string>()));
      });
    }
    Conditions on;
    AddConditions(join.at("condition"), on);
    Conditions both = where;
    both.append_range(on);
    Conditions left;
    Conditions right;
    if (const std::string kind = is_plain ? TextOf(join, "join_type") : ""; kind == "INNER") {
      left = right = both;
    } else if (kind == "LEFT" || kind == "SEMI" || kind == "ANTI") {
      left = where;
      right = on;
    } else if (kind == "RIGHT") {
      left = on;
      right = where;
    }
    SKEP_TRY(Visit(join.at("left"), left));
    SKEP_TRY(Visit(join.at("right"), right));
    return Visit(join.at("condition"), {});
  }

  Result<void> AddTable(const Json& node, const Conditions& conditions) {
    const std::string database = TextOf(node, "schema_name");
    if (database.empty() && std::ranges::contains(with_names_, ToLower(TextOf(node, "table_name"))))
      return {};
    const std::size_t first = query_.TokenAt(node.at("query_location"));
    Lexer lexer = query_.tokens[first].at;
    TableUse use{.alias = TextOf(node, "alias"), .begin = query_.tokens[first].offset};
    SKEP_ASSIGN(use.name, ParseTableName(lexer));
    std::size_t last = first;
    while (last + 1 < query_.tokens.size() &&
           query_.tokens[last + 1].at.rest().size() > lexer.rest().size())
      ++last;
    use.end = query_.EndOf(last);
    if (!Has(node, "sample") && !Has(node, "column_name_alias")) use.conditions = conditions;
    outline_.tables.push_back(std::move(use));
    return {};
  }

  const QueryText& query_;
  QueryOutline outline_;
  std::vector<std::string> with_names_;
};

Result<Json> ParseTree(Engine& engine, const std::string& sql) {
  SKEP_ASSIGN(const auto texts,
              engine.Texts(fmt::format("SELECT json_serialize_sql({})", DuckString(sql))));
  // A constant such as 1e999 is stored as a word that JSON lacks.
  Json tree = Json::parse(texts.at(0), nullptr, /*allow_exceptions=*/false);
  if (tree.is_discarded()) return Fail(ErrorCode::kBadInput, "the query has a number out of range");
  return tree;
}

// DuckDB counts characters there.
std::size_t OffsetOfError(const Json& tree, std::string_view sql) {
  std::int64_t characters = ParseInteger(TextOf(tree, "position")).value_or(0);
  return std::ranges::find_if(sql,
                              [&](char c) { return (c & 0xC0) != 0x80 && characters-- == 0; }) -
         sql.begin();
}

}  // namespace

Result<QueryOutline> Outline(Engine& engine, const QueryText& query) {
  QueryOutline outline;
  SKEP_TRY(Catching(kCannotOutline, [&]() -> Result<void> {
    SKEP_ASSIGN(const Json tree, ParseTree(engine, query.sql));
    if (tree.at("error").get<bool>()) {
      return query.tokens[query.TokenAt(OffsetOfError(tree, query.sql))].at.Reject(
          TextOf(tree, "error_message"), "a query is in DuckDB's SQL, with Hive's quotes");
    }
    SKEP_ASSIGN(outline, Outliner(query).Run(tree.at("statements")));
    return {};
  }));
  return outline;
}

Result<void> CheckQueries(Engine& engine, std::span<const QueryText* const> queries) {
  std::vector<std::string> known;
  for (const QueryText* query : queries) {
    SKEP_ASSIGN(const QueryOutline outline, Outline(engine, *query));
    for (const auto& [function, offset] : outline.calls) {
      if (known.empty()) {
        SKEP_ASSIGN(known,
                    engine.Texts("SELECT DISTINCT lower(function_name) FROM duckdb_functions()"));
      }
      if (std::ranges::contains(known, ToLower(function)) ||
          std::ranges::contains(kBoundFunctions, ToLower(function)))
        continue;
      const auto* hive =
          std::ranges::find(kHiveFunctions, ToLower(function), &UnsupportedPhrase::phrase);
      const std::string near = hive != kHiveFunctions.end() ? fmt::format("use {}", hive->hint)
                                                            : DidYouMean(function, known);
      return query->tokens[query->TokenAt(offset)].at.Reject(
          "there is no function " + Quote(function),
          "functions are DuckDB's" + (near.empty() ? "" : "; " + near));
    }
  }
  return {};
}

Result<std::vector<std::string>> SelectWhere(Engine& engine, const std::string& scan,
                                             const TableUse& use, const Condition& condition) {
  const std::string alias = DuckName(use.alias.empty() ? use.name.table : use.alias);
  SKEP_ASSIGN(Json tree, ParseTree(engine, fmt::format("SELECT #1 FROM {} AS {}", scan, alias)));
  tree["statements"][0]["node"]["where_clause"] = Json::parse(condition.tree);
  return engine.Texts(fmt::format("FROM json_execute_serialized_sql({})", DuckString(tree.dump())));
}

}  // namespace skep
