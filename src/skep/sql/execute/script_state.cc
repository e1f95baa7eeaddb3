#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/sql/execute/session.h"
#include "skep/sql/execute/views.h"

namespace skep {
namespace {

// A dry run leaves such a statement to the session that checks, whose state it uses.
StatementResult ChangeState(const Session& session, std::string statement, std::string name) {
  if (session.checking()) session.forecast->NoteDependence();
  return session.Begin(std::move(statement), std::move(name));
}

// A view goes on meaning what it did when it was made, but a query's names are looked up afresh.
Result<void> CheckHidesNothing(const Temporaries& temporaries, const std::string& name) {
  for (const auto& [other, view] : temporaries.views) {
    if (!view.view.is_temporary || !view.lasting_names.contains(name)) continue;
    return Fail(
        ErrorCode::kRefused,
        fmt::format("the view {} reads a table {}, which this view would hide", other, name),
        "in that view, put the table's database before its name");
  }
  return {};
}

}  // namespace

Result<void> ApplySettings(Session& session) {
  session.settings = {.timezone = session.options.timezone};
  for (const std::string& pair : session.options.hiveconf) {
    const std::size_t sign = pair.find('=');
    SKEP_TRY(session.settings.Set(pair.substr(0, sign), pair.substr(sign + 1)));
  }
  for (const auto& [key, value] : session.typed_settings)
    SKEP_TRY(session.settings.Set(key, value));
  return {};
}

Result<StatementResult> Execute(Session& session, const UseStatement& statement) {
  session.database = statement.database;
  SKEP_TRY(session.catalog.DatabaseLocation(statement.database));
  return ChangeState(session, "use", session.database);
}

Result<StatementResult> Execute(Session& session, const SetStatement& statement) {
  const std::string key = SettingName(statement.key);
  if (statement.value) {
    SKEP_TRY(session.settings.Set(key, *statement.value));
    std::erase_if(session.typed_settings, [&](const auto& typed) { return typed.first == key; });
    session.typed_settings.emplace_back(key, *statement.value);
    return ChangeState(session, "set", statement.key);
  }
  std::string shown = "<undefined>";
  const auto consider = [&](const std::string& other, const std::string& value) {
    if (SettingName(other) == key) shown = ShownSetting(key, value);
  };
  for (const auto& [scope, pairs] : {std::pair("hivevar:", &session.options.hivevar),
                                     std::pair("", &session.options.hiveconf)}) {
    for (const std::string& pair : *pairs)
      consider(scope + pair.substr(0, pair.find('=')), pair.substr(pair.find('=') + 1));
  }
  for (const auto& [other, value] : session.typed_settings) consider(other, value);
  SKEP_TRY(PrintListing(session, {.columns = {"key", "value"}, .rows = {{statement.key, shown}}}));
  return session.Begin("set", statement.key);
}

Result<StatementResult> Execute(Session& session, const ResetStatement& statement) {
  std::erase_if(session.typed_settings, [&](const auto& typed) {
    return statement.key.empty() ? !typed.first.contains(':')
                                 : typed.first == SettingName(statement.key);
  });
  SKEP_TRY(ApplySettings(session));
  return ChangeState(session, "reset", statement.key);
}

Result<StatementResult> Execute(Session& session, const TemporaryViewStatement& statement) {
  Temporaries& temporaries = session.temporaries;
  StatementResult result = ChangeState(session, "create view", Temporaries::KeyOf(statement.name));
  result.temporary = true;
  const bool exists = temporaries.views.contains(result.name);
  if (exists && !statement.replace) {
    return Fail(ErrorCode::kAlreadyExists, "the temporary view " + result.name + " already exists",
                "write CREATE OR REPLACE TEMPORARY VIEW");
  }
  query::QueryRules rules = session.RulesForQuery();
  rules.find = [&, find = rules.find](const TableName& name, const std::string& database,
                                      bool sees_temporary) -> Result<query::Source> {
    if (exists && sees_temporary && name == statement.name)
      return Fail(ErrorCode::kBadInput, "the view " + result.name + " would read itself");
    return find(name, database, sees_temporary);
  };
  SKEP_ASSIGN(const auto query, session.Bind(statement.body.query, rules));
  TemporaryView made;
  SKEP_ASSIGN(made.view, DefineView(session, statement.body, query));
  for (const TableName& name : query.names()) {
    if (temporaries.FindView(name) != nullptr || temporaries.HasTable(session.Resolve(name))) {
      made.view.is_temporary = true;
    }
    if (temporaries.FindView(name) == nullptr && name.database.empty())
      made.lasting_names.insert(name.table);
  }
  temporaries.views.insert_or_assign(result.name, std::move(made));
  auto clear = CheckHidesNothing(temporaries, result.name);
  if (clear) return result;
  temporaries.views.erase(result.name);
  return Failure(std::move(clear).error());
}

Result<StatementResult> Execute(Session& session, const CacheStatement& statement) {
  const TableName& name = statement.name;
  if (!name.table.empty() && session.temporaries.FindView(name) == nullptr) {
    SKEP_ASSIGN(const Session inner, SessionFor(session, name));
    SKEP_TRY(inner.catalog.GetTable(session.Resolve(name)));
  }
  return session.Begin("cache", {});
}

}  // namespace skep
