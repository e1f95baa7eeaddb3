#include "skep/query/functions/call.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/cast.h"
#include "skep/query/functions/table.h"

namespace skep::query {
namespace {

bool AreConstant(std::span<const Expr> values) {
  return std::ranges::all_of(values, &Expr::is_constant);
}

// Any other brace stays, as in DuckDB's {'a': 1}.
std::string Fill(std::string_view pattern, std::span<const Expr> args, const SqlType& result) {
  std::string sql;
  for (std::size_t open = 0; (open = pattern.find('{')) != std::string_view::npos;) {
    sql += pattern.substr(0, open);
    pattern.remove_prefix(open + 1);
    const std::string_view hole = pattern.substr(0, pattern.find('}'));
    if (const auto index = ParseInteger(hole)) {
      sql += args[*index].sql;
    } else if (hole == "type") {
      sql += DuckType(result);
    } else if (hole == "*") {
      for (const Expr& arg : args) sql += (&arg == args.data() ? "" : ", ") + arg.sql;
    } else {
      sql += '{';
      continue;
    }
    pattern.remove_prefix(hole.size() + 1);
  }
  return sql += pattern;
}

Result<std::optional<std::string>> ConstantOf(Call& call, std::size_t i, const SqlType& type) {
  if (!call.args[i].is_constant) return Refuse(fmt::format("argument {} must be constant", i + 1));
  SKEP_TRY(call.Take(i, type));
  return call.query.Evaluate(call.args[i]);
}

}  // namespace

Failure Refuse(std::string message, std::string hint) {
  return Fail(ErrorCode::kBadInput, std::move(message), std::move(hint));
}

Expr Expr::Null(const SqlType& type) {
  return {
      .sql = fmt::format("CAST(NULL AS {})", DuckType(type)), .type = type, .is_constant = true};
}

Expr Expr::Boolean(bool value) {
  const std::string text = value ? "true" : "false";
  return {.sql = text, .type = Kind::kBoolean, .is_constant = true, .literal = text};
}

Expr Expr::Integer(std::int64_t value, const SqlType& type) {
  Expr made{.type = type, .is_constant = true};
  if (type.kind == Kind::kDate) {
    made.sql = fmt::format("(DATE '1970-01-01' + CAST('{}' AS INTEGER))", value);
  } else if (type.kind == Kind::kTimestampNtz) {
    made.sql = fmt::format("make_timestamp(CAST('{}' AS BIGINT))", value);
  } else if (type.kind == Kind::kTimestamp) {
    made.sql = fmt::format("make_timestamptz(CAST('{}' AS BIGINT))", value);
  } else {
    made.sql = fmt::format("CAST('{}' AS {})", value, DuckType(type));
  }
  if (type.is_integral()) made.literal = std::to_string(value);
  return made;
}

Expr Expr::String(std::string_view text) {
  return {.sql = fmt::format("CAST({} AS VARCHAR)", DuckString(text)),
          .type = Kind::kString,
          .is_constant = true,
          .literal = std::string(text)};
}

std::string OrderKey::Sql() const {
  return fmt::format("{} {} NULLS {}", value.sql, descending ? "DESC" : "ASC",
                     nulls_first ? "FIRST" : "LAST");
}

Result<void> Call::Take(std::initializer_list<SqlType> types) {
  for (std::size_t i = 0; i < args.size(); ++i)
    SKEP_TRY(Take(i, types.begin()[std::min(i, types.size() - 1)]));
  return {};
}

Result<void> Call::Take(std::size_t i, const SqlType& type) {
  if (i >= args.size() || args[i].type == type) return {};
  auto taken = Coerce(query, args[i], type);
  if (!taken) {
    taken.error().message = fmt::format("argument {}: {}", i + 1, taken.error().message);
    return Failure(std::move(taken).error());
  }
  args[i] = *std::move(taken);
  return {};
}

void Call::Default(std::size_t i, Expr value) {
  if (args.size() == i) args.push_back(std::move(value));
}

Result<std::optional<std::string>> Call::ConstantText(std::size_t i) {
  return ConstantOf(*this, i, Kind::kString);
}

Result<std::optional<std::int64_t>> Call::ConstantInteger(std::size_t i) {
  SKEP_ASSIGN(const auto text, ConstantOf(*this, i, type(i).is_integral() ? type(i) : Kind::kInt));
  return text.and_then(ParseInteger);
}

Result<std::optional<bool>> Call::ConstantBoolean(std::size_t i) {
  SKEP_ASSIGN(const auto text, ConstantOf(*this, i, Kind::kBoolean));
  return text ? std::optional(*text == "true") : std::nullopt;
}

Expr Call::Sql(SqlType result, std::string_view pattern) const {
  return {.sql = "(" + Fill(pattern, args, result) + ")",
          .type = std::move(result),
          .is_constant = AreConstant(args) && lambdas.empty(),
          .may_fail = std::ranges::any_of(args, &Expr::may_fail)};
}

Expr Call::FallibleSql(SqlType result, std::string_view pattern) const {
  Expr value = Sql(std::move(result), pattern);
  if (!value.is_constant) query.MarkFallible(value);
  return value;
}

Result<Expr> Call::Run(SqlType result, Kernel kernel, KernelOptions options) const {
  return query.Run(args, std::move(result), is_lenient, std::move(kernel), std::move(options));
}

Result<Expr> Call::Apply(std::string_view function, std::vector<Expr> arguments) const {
  const Function* const found = FindFunction(function);
  Check(found != nullptr, function);
  Call inner(query, std::string(function), std::move(arguments));
  if (found->role == Role::kAggregate || found->role == Role::kWindow)
    inner.aggregation = aggregation;
  return Translate(*found, inner);
}

Expr Call::Aggregate(SqlType result, std::string_view function, std::string_view arguments,
                     std::string_view only_where) const {
  std::string sql = fmt::format("{}({}{})", function, aggregation.distinct ? "DISTINCT " : "",
                                Fill(arguments, args, result));
  std::string filter = aggregation.filter;
  if (!only_where.empty())
    filter += fmt::format("{}({})", filter.empty() ? "" : " AND ", Fill(only_where, args, result));
  if (!filter.empty()) sql += fmt::format(" FILTER (WHERE {})", filter);
  return {.sql = fmt::format("({} {})", sql, aggregation.over), .type = std::move(result)};
}

Failure Call::WrongType(std::size_t i, std::string_view wanted) const {
  return Refuse(fmt::format("argument {} is {}, but must be {}", i + 1, ToString(type(i)), wanted));
}

}  // namespace skep::query
