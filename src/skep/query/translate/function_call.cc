#include <algorithm>

#include <fmt/format.h>

#include <array>
#include "skep/base/text.h"
#include "skep/query/translate/expression.h"

namespace skep::query {
namespace {

constexpr std::string_view kOuter = "_outer";

// Under Spark's or Hive's name. Null if it has none that is translated.
const Function* FindTranslated(std::string_view name) {
  // DuckDB's unnest is Spark's explode.
  if (const Function* const found = FindFunction(name == "unnest" ? "explode" : name)) return found;
  if (!name.ends_with(kOuter)) return nullptr;
  const Function* const found = FindFunction(name.substr(0, name.size() - kOuter.size()));
  return found != nullptr && found->role == Role::kGenerator ? found : nullptr;
}

Result<const Function*> FindCallee(Translator& query, const std::string& name) {
  if (const Function* const found = FindTranslated(name)) return found;
  if (const auto hint = FindRefusedFunction(name)) {
    return Refuse("the function " + Quote(name) + " is not supported",
                  std::string(hint->empty() ? kRunInSpark : *hint));
  }
  SKEP_ASSIGN(const Function* const duck, FindDuckFunction(query, name));
  if (duck != nullptr) return duck;
  const std::string near = DidYouMean(name, FunctionNames());
  return Refuse("there is no function " + Quote(name),
                fmt::format("{}{}if it is a UDF, {}", near, near.empty() ? "" : " ", kRunInSpark));
}

// A select list may spell a key of the GROUP BY with another name of the same function.
std::string_view UsualName(std::string_view name) {
  constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"substring", "substr"},
      {"lcase", "lower"},
      {"ucase", "upper"},
      {"ceiling", "ceil"},
      {"power", "pow"},
      {"dayofmonth", "day"},
  });
  for (const auto& [synonym, usual] : kSynonyms) {
    if (name == synonym) return usual;
  }
  return name;
}

std::string KeyOf(const Call& call) {
  std::string key(UsualName(call.name));
  const auto add = [&](std::string_view part) { key += fmt::format(" {}:{}", part.size(), part); };
  for (const Expr& arg : call.args) {
    add(arg.sql);
    add(ToString(arg.type));
    add(fmt::format("{:d}{:d}{:d}", arg.is_constant, arg.literal.has_value(),
                    arg.declared.has_value()));
    if (call.name == "struct" || call.name == "arrays_zip") add(arg.name);
  }
  const Aggregation& how = call.aggregation;
  add(fmt::format("{} {}", how.distinct,
                  how.ignores_nulls.transform([](bool b) { return b ? 1 : 2; }).value_or(0)));
  add(how.filter);
  add(how.over);
  add(how.row_order);
  for (const OrderKey& order : how.within_group) add(order.Sql());
  return key;
}

// A lambda's text, with the SQL of what it uses from outside.
std::string Fingerprint(const Node& node) {
  std::string text =
      fmt::format("({} {}:{} {} {} {}", std::to_underlying(node.is), node.text.size(), node.text,
                  ToLower(Join(node.names, "\n")), ToString(node.type),
                  node.query || node.clauses ? fmt::ptr(&node) : nullptr);
  for (const Node& arg : node.args) text += Fingerprint(arg);
  return text + ")";
}

Result<Expr> Invoke(const Function& function, Call& call) {
  const bool is_scalar = function.role == Role::kScalar || function.role == Role::kHigherOrder;
  const bool is_constant =
      is_scalar && call.lambdas.empty() && std::ranges::all_of(call.args, &Expr::is_constant);
  const bool is_duck = FindTranslated(call.name) == nullptr;
  auto value = Translate(function, call);
  if (value && call.aggregation.ignores_nulls)
    value = Refuse("it takes no IGNORE or RESPECT NULLS");
  if (value && !call.aggregation.within_group.empty()) value = Refuse("it takes no WITHIN GROUP");
  if (!value) {
    if (!value.error().message.empty())
      value.error().message =
          fmt::format("{}: {}", call.name == "when" ? "CASE" : call.name, value.error().message);
    return value;
  }
  value->is_constant = is_constant || (is_scalar && !is_duck && value->literal);
  // It is no literal for what uses it, even if it gives one back.
  value->literal.reset();
  if (call.name == "." || call.name == "[]") return value;
  value->declared.reset();
  if (function.role != Role::kGenerator) value->name.clear();
  return value;
}

// One call in a query's text.
class CallTranslation {
 public:
  CallTranslation(Translator& query, const Node& node, const Place& place, Facts& facts)
      : query_(query), node_(node), place_(place), facts_(facts), call_(query, node.text, {}) {}

  std::optional<Expr> Run(bool as_generator) {
    function_ = query_.Note(node_.at, FindCallee(query_, node_.text)).value_or(nullptr);
    if (function_ != nullptr && !CheckPlace(as_generator)) return std::nullopt;
    Place inner = place_;
    const bool is_connective = node_.text == "and" || node_.text == "or" || node_.text == "not";
    inner.is_operand = place_.is_operand || !is_connective;
    inner.is_negated = is_connective && place_.is_negated != (node_.text == "not");
    if (is_windowed()) inner.windows_of = nullptr;
    if (is_aggregate()) {
      inner.grouping = nullptr;
      inner.windows_of = nullptr;
      inner.in_aggregate = true;
      inner.clause = "an aggregate";
    }
    const std::size_t ungrouped = facts_.ungrouped.size();
    const bool was_volatile = std::exchange(facts_.is_volatile, false);
    const bool has_arguments = TranslateArguments(inner) && CheckSteady();
    facts_.is_volatile = facts_.is_volatile || was_volatile;
    const bool has_clauses = !node_.clauses || TranslateClauses(*node_.clauses, inner);
    if (function_ == nullptr || !has_arguments || !has_clauses || !CheckGroupingKeys())
      return std::nullopt;
    if (is_aggregate()) {
      facts_.ungrouped.resize(ungrouped);
      call_.aggregation.row_order = place_.row_order;
    }
    facts_.is_volatile = facts_.is_volatile || function_->role == Role::kVolatile;
    query_.is_volatile = query_.is_volatile || facts_.is_volatile;
    facts_.has_window = facts_.has_window || is_windowed();
    return query_.Note(node_.at, Finish());
  }

 private:
  bool is_windowed() const { return node_.clauses && node_.clauses->over; }
  bool is_aggregate() const {
    return function_ != nullptr && function_->role == Role::kAggregate && !is_windowed();
  }

  bool Reject(const std::string& why, std::string hint = {}) {
    query_.Report(node_.at, fmt::format("{} {}", node_.text, why), std::move(hint));
    return false;
  }

  bool CheckPlace(bool as_generator) {
    const Role role = function_->role;
    if (role == Role::kGenerator && !as_generator)
      return Reject("makes rows, and cannot stand here",
                    "make it a whole item of the select list, or use LATERAL VIEW");
    if (role != Role::kGenerator && as_generator) return Reject("makes no rows");
    if (role == Role::kWindow && !is_windowed()) return Reject("needs OVER");
    if (node_.clauses && role != Role::kAggregate && role != Role::kWindow)
      return Reject("is no aggregate, and takes no DISTINCT, FILTER or OVER");
    if ((is_windowed() && place_.windows_of == nullptr) ||
        (is_aggregate() && place_.grouping == nullptr))
      return Reject(fmt::format("cannot stand in {}", place_.clause),
                    "give it a name in a subquery");
    return true;
  }

  // An aggregate's translation may evaluate an argument twice.
  bool CheckSteady() {
    return function_ == nullptr || function_->role != Role::kAggregate || !facts_.is_volatile ||
           Reject("cannot take a random value", "give that a name in a subquery");
  }

  bool TranslateArguments(const Place& inner) {
    const auto is_lambda = [](const Node& arg) { return arg.is == Node::Is::kLambda; };
    if (node_.text == "count" && node_.args.size() == 1 && node_.args[0].is == Node::Is::kStar &&
        node_.args[0].names.empty() && !(node_.clauses && node_.clauses->distinct)) {
      call_.args = {Expr::Integer(1)};
      return true;
    }
    const bool has_lambdas = std::ranges::any_of(node_.args, is_lambda) &&
                             (function_ == nullptr || function_->role == Role::kHigherOrder);
    bool is_whole = true;
    for (const Node& arg : node_.args) {
      if (has_lambdas && is_lambda(arg)) {
        call_.args.push_back(Expr::Null());
        call_.lambdas.resize(call_.size());
        call_.lambdas.back() = {arg.names.size(), [this, &arg](std::span<const Expr> parameters) {
                                  return TranslateBody(arg, parameters);
                                }};
        lambda_text_ += Fingerprint(arg);
        continue;
      }
      Facts own;
      auto values = TranslateValues(query_, std::span(&arg, 1), inner, own);
      facts_.Add(own);
      is_whole = is_whole && values;
      if (own.is_volatile) random_arguments_.push_back(call_.size());
      if (values) call_.args.append_range(*std::move(values));
    }
    if (has_lambdas) call_.lambdas.resize(call_.size());
    return is_whole;
  }

  Result<Expr> TranslateBody(const Node& lambda, std::span<const Expr> parameters) {
    if (parameters.size() < lambda.names.size())
      return Refuse("the lambda has too many parameters");
    Place inner = place_;
    inner.windows_of = nullptr;
    inner.clause = "a lambda";
    for (std::size_t i = 0; i < lambda.names.size(); ++i)
      inner.parameters.push_back({.name = lambda.names[i], .value = parameters[i]});
    Facts own;
    auto body = TranslateValue(query_, lambda.args[0], inner, own);
    for (const Expr& parameter : parameters) own.columns.erase(parameter.sql);
    for (const std::string& column : own.columns) lambda_text_ += " " + column;
    facts_.Add(own);
    if (!body) return Refuse("");
    return *std::move(body);
  }

  bool TranslateClauses(const CallClauses& clauses, const Place& inner) {
    Aggregation& how = call_.aggregation;
    how.distinct = clauses.distinct;
    how.ignores_nulls = clauses.ignores_nulls;
    auto order = TranslateOrder(query_, clauses.within_group, inner, facts_);
    if (!order) return false;
    how.within_group = *std::move(order);
    if (clauses.filter) {
      const auto filter = TranslateCondition(query_, *clauses.filter, inner, facts_);
      if (!filter) return false;
      how.filter = filter->sql;
    }
    for (const Expr& arg : call_.args) {
      if (how.distinct && !CheckOrderable(query_, node_.at, arg.type, "DISTINCT")) return false;
    }
    if (!clauses.over) return true;
    if (how.distinct)
      return Reject("takes no DISTINCT with OVER",
                    "to count values, use size(collect_set(x) OVER (...))");
    if (clauses.filter) return Reject("takes no FILTER with OVER", "use CASE in its argument");
    return place_.windows_of != nullptr &&
           TranslateWindow(query_, *clauses.over, place_, facts_, how);
  }

  bool CheckGroupingKeys() {
    if (node_.text != "grouping" && node_.text != "grouping_id") return true;
    if (!is_aggregate() || !place_.grouping->has_sets)
      return Reject("needs ROLLUP, CUBE or GROUPING SETS");
    const std::vector<Expr>& keys = place_.grouping->keys;
    if (node_.text == "grouping_id" && call_.args.empty()) call_.args = keys;
    if (node_.text == "grouping_id" &&
        !std::ranges::equal(call_.args, keys, {}, &Expr::sql, &Expr::sql))
      return Reject("takes all keys of the GROUP BY, in their order");
    return call_.args.empty() || place_.grouping->Has(call_.args[0]) ||
           Reject("takes a key of the GROUP BY");
  }

  // A translation may repeat an argument, as that of nullif does. A random one then becomes the
  // parameter of a lambda, so that each place has the same value.
  Result<Expr> DrawingOnce() {
    Call named = call_;
    for (const std::size_t i : random_arguments_) named.args[i].sql = query_.FreshName() + "_once";
    const std::vector<Expr> names = named.args;
    SKEP_ASSIGN(Expr value, Invoke(*function_, named));
    for (const std::size_t i : random_arguments_) {
      const std::string& name = names[i].sql;
      if (const std::size_t at = value.sql.find(name); at != value.sql.rfind(name)) {
        value.sql = fmt::format("(list_transform([{}], lambda {}: {})[1])", call_.args[i].sql, name,
                                value.sql);
      } else if (at != std::string::npos) {
        value.sql.replace(at, name.size(), call_.args[i].sql);
      }
    }
    return value;
  }

  Result<Expr> Finish() {
    if (function_->role == Role::kVolatile) return Invoke(*function_, call_);
    if (!random_arguments_.empty() && function_->role == Role::kScalar) return DrawingOnce();
    const std::string key = KeyOf(call_);
    if (call_.lambdas.empty()) return query_.Once(key, [&] { return Invoke(*function_, call_); });
    // What a lambda uses is known only once it is translated.
    SKEP_ASSIGN(Expr value, Invoke(*function_, call_));
    if (facts_.is_volatile) return value;
    return query_.Once(key + lambda_text_, [&]() -> Result<Expr> { return value; });
  }

  Translator& query_;
  const Node& node_;
  const Place& place_;
  Facts& facts_;
  Call call_;
  const Function* function_ = nullptr;
  std::string lambda_text_;
  std::vector<std::size_t> random_arguments_;
};

}  // namespace

std::optional<Expr> TranslateCall(Translator& query, const Node& node, const Place& place,
                                  Facts& facts, bool as_generator) {
  return std::make_unique<CallTranslation>(query, node, place, facts)->Run(as_generator);
}

Result<Expr> ApplyFunction(Translator& query, std::string_view name, std::vector<Expr> arguments) {
  Call call(query, std::string(name), std::move(arguments));
  return query.Once(KeyOf(call), [&] { return Invoke(*FindFunction(name), call); });
}

bool IsGenerator(const Node& node) {
  const Function* const found = node.is == Node::Is::kCall ? FindTranslated(node.text) : nullptr;
  return found != nullptr && found->role == Role::kGenerator;
}

bool HasAggregate(Translator& query, const Node& node) {
  const auto has = [&](const Node& part) { return HasAggregate(query, part); };
  if (node.clauses && node.clauses->over) {
    const Window& window = *node.clauses->over;
    if (std::ranges::any_of(window.partition, has) ||
        std::ranges::any_of(window.order, has, &SortItem::value))
      return true;
  } else if (node.is == Node::Is::kCall) {
    const auto function = FindCallee(query, node.text);
    if (function && (*function)->role == Role::kAggregate) return true;
  }
  return std::ranges::any_of(node.args, has);
}

}  // namespace skep::query
