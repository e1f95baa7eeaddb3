#include <algorithm>
#include <map>
#include <mutex>

#include <arrow/type.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/translate/expression.h"
#include "skep/rows/hive_fields.h"

namespace skep::query {
namespace {

// A letter and a name for each: an aggregate, one that is volatile, one that may read the clock, or
// any other. A macro may hide any of those, and may make an aggregate of its own only in a list.
constexpr std::string_view kListFunctions = R"(
    SELECT min(CASE WHEN function_type = 'aggregate' THEN 'a'
                    WHEN stability = 'VOLATILE' THEN 'b'
                    WHEN stability = 'CONSISTENT_WITHIN_QUERY' THEN 'c'
                    ELSE 'd' END) || lower(function_name)
    FROM duckdb_functions()
    WHERE function_type IN ('aggregate', 'scalar', 'macro') AND function_name NOT LIKE 'skep%'
    GROUP BY lower(function_name))";

// Listing them takes a tenth of a second, so it is done once.
Result<char> KindOfDuckFunction(Engine& engine, const std::string& name) {
  static std::mutex mutex;
  static std::map<std::string, char> kinds;
  const std::scoped_lock lock(mutex);
  if (kinds.empty()) {
    SKEP_ASSIGN(const auto listed, engine.Texts(std::string(kListFunctions)));
    for (const auto& entry : listed) kinds[entry->substr(1)] = entry->front();
  }
  const auto found = kinds.find(name);
  return found == kinds.end() ? '\0' : found->second;
}

// DuckDB converts a bare literal to what its function needs.
std::string AsDuckArgument(const Expr& arg, const std::string& sql, bool in_utc) {
  if (arg.type.kind == Kind::kNull) return "NULL";
  if (arg.literal && arg.type.kind == Kind::kString) return DuckString(*arg.literal);
  if (arg.literal) return *arg.literal;
  if (arg.type.kind == Kind::kYearMonth) return fmt::format("to_months({})", sql);
  if (arg.type.kind == Kind::kDayTime) return fmt::format("to_microseconds({})", sql);
  // Some take only a time without a zone.
  if (arg.type.kind == Kind::kTimestamp && in_utc) return fmt::format("CAST({} AS TIMESTAMP)", sql);
  return sql;
}

// As for list_transform and list_reduce. Gives the lambda, and one of the same type that needs no
// column.
Result<std::pair<std::string, std::string>> AsDuckLambda(Call& call, const Lambda& lambda) {
  if (call.type(0).kind != Kind::kArray) return call.WrongType(0, "an array");
  std::vector<Expr> parameters;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < lambda.parameters; ++i) {
    const bool is_element = i == 0 || (i == 1 && call.name.ends_with("reduce"));
    parameters.push_back({.sql = names.emplace_back(call.query.FreshName()),
                          .type = is_element ? call.type(0).children[0] : Kind::kBigInt});
  }
  SKEP_ASSIGN(const Expr body, lambda.body(parameters));
  const std::string head = fmt::format("lambda {}: ", Join(names, ", "));
  return std::pair(head + body.sql, head + Expr::Null(body.type).sql);
}

Result<Expr> TranslateDuckFunction(Call& call) {
  auto& query = static_cast<Translator&>(call.query);
  // DuckDB 1.5.1 gives its lambda the columns of other rows.
  if (call.name.ends_with("_reduce") && call.size() > 2)
    return Refuse("it is not supported with a first value", "use aggregate(array, first, lambda)");
  SKEP_ASSIGN(const char kind, KindOfDuckFunction(*query.engine, call.name));
  std::vector<std::string> arguments;
  std::vector<std::string> samples;  // The same, of columns that only have the types.
  std::string columns = "1";
  bool has_time = kind == 'c';
  const bool in_utc = query.environment.zone->name() == "UTC";
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Expr& arg = call.args[i];
    if (!call.lambdas.empty() && call.lambdas[i].parameters > 0) {
      SKEP_ASSIGN(std::tie(arguments.emplace_back(), samples.emplace_back()),
                  AsDuckLambda(call, call.lambdas[i]));
      continue;
    }
    has_time = has_time || arg.type.Has(Kind::kTimestamp);
    arguments.push_back(AsDuckArgument(arg, arg.sql, in_utc));
    samples.push_back(
        AsDuckArgument(arg, arg.is_constant ? arg.sql : fmt::format("a{}", i), in_utc));
    columns += fmt::format(", {} AS a{}", Expr::Null(arg.type).sql, i);
  }
  const std::string function = DuckName(call.name);
  SKEP_ASSIGN(const auto schema,
              query.engine->Describe(fmt::format("SELECT {}({}) AS result FROM (SELECT {})",
                                                 function, Join(samples, ", "), columns)));
  SKEP_ASSIGN(const auto fields, HiveFields(*schema));
  SqlType type = SqlType::Of(fields[0].type);
  const auto has_wall_clock = [](const Expr& arg) { return arg.type.Has(Kind::kTimestampNtz); };
  if (type.Has(Kind::kTimestamp) && std::ranges::any_of(call.args, has_wall_clock))
    return Refuse("it is DuckDB's, and would give a TIMESTAMP_NTZ a zone", "CAST it to TIMESTAMP");
  if (has_time || type.Has(Kind::kTimestamp)) {
    if (query.environment.zone->name() != query.zones.front().name())
      return Refuse("it is DuckDB's, and cannot run in the zone of a view");
    SKEP_TRY(query.engine->UseTimeZone(query.Zone()));
  }
  call.args = {{.sql = Join(arguments, ", ")}};
  const Expr value = kind == 'a' ? call.Aggregate(type, function, "{0}")
                                 : call.FallibleSql(type, function + "({0})");
  return Expr{.sql = fmt::format("CAST({} AS {})", value.sql, DuckType(type)),
              .type = std::move(type)};
}

// NULL where its argument fails. It is syntax to DuckDB, which does not list it.
Result<Expr> TranslateDuckTry(Call& call) { return call.Sql(call.type(0), "TRY({0})"); }

}  // namespace

Result<const Function*> FindDuckFunction(Translator& query, const std::string& name) {
  static constexpr Function kTry{"try", 1, 1, TranslateDuckTry};
  if (name == kTry.names) return &kTry;
  static constexpr Function kAggregate{"", 0, kAnyNumber, TranslateDuckFunction, Role::kAggregate};
  static constexpr Function kVolatile{"", 0, kAnyNumber, TranslateDuckFunction, Role::kVolatile};
  static constexpr Function kScalar{"", 0, kAnyNumber, TranslateDuckFunction, Role::kHigherOrder};
  SKEP_ASSIGN(const char kind, KindOfDuckFunction(*query.engine, name));
  if (kind == '\0') return nullptr;
  return kind == 'a' ? &kAggregate : kind == 'd' ? &kScalar : &kVolatile;
}

}  // namespace skep::query
