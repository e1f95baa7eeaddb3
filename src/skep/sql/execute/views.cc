#include "skep/sql/execute/views.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

// Whether every engine finds the query's columns by these names. Spark has its own for expressions.
bool AreNamesOfTheText(const std::vector<Field>& columns) {
  std::set<std::string> distinct;
  return std::ranges::all_of(columns, [&](const Field& column) {
    const bool is_made_up = column.name.starts_with("_c") && ParseInteger(column.name.substr(2));
    return !is_made_up && distinct.insert(ToLower(column.name)).second;
  });
}

Failure IsNoView(const TableName& name, std::string hint) {
  return Fail(ErrorCode::kRefused, name.ToString() + " is a table, not a view", std::move(hint));
}

Result<CatalogTable> BindView(const Session& session, const TableName& name, const ViewBody& body) {
  query::QueryRules rules = session.RulesForQuery();
  rules.find = [&, find = session.Finder(/*for_catalog=*/true)](
                   const TableName& read, const std::string& database,
                   bool sees_temporary) -> Result<query::Source> {
    auto found = find(read, database, sees_temporary);
    if (found && TableName{read.database.empty() ? database : read.database, read.table} == name)
      return Fail(ErrorCode::kBadInput, "the view " + name.ToString() + " would read itself");
    return found;
  };
  SKEP_ASSIGN(const auto query, session.Bind(body.query, rules));
  SKEP_TRY(query.CheckStorable());
  SKEP_ASSIGN(query::View defined, DefineView(session, body, query));
  CatalogTable view = MakeView(name, std::move(defined.columns),
                               {.text = std::move(defined.text),
                                .database = std::move(defined.database),
                                .query_columns = std::move(defined.query_columns),
                                .ansi = defined.ansi,
                                .timezone = std::move(defined.timezone)});
  view.definition.properties = body.properties;
  SKEP_TRY(Validate(view.definition));
  return view;
}

}  // namespace

Result<query::View> DefineView(const Session& session, const ViewBody& body,
                               const query::Query& query) {
  std::vector<Field> columns = query.columns();
  if (!body.columns.empty() && body.columns.size() != columns.size()) {
    return Fail(ErrorCode::kBadInput,
                fmt::format("the view lists {}, but its query gives {}",
                            Count(std::ssize(body.columns), "column"), columns.size()));
  }
  query::View view{.text = body.text,
                   .database = session.database,
                   .ansi = session.settings.ansi,
                   .timezone = session.settings.timezone};
  // No type of a table can stand for a bare NULL or an interval.
  const bool has_types = query.CheckStorable().has_value();
  const bool goes_by_name = has_types && AreNamesOfTheText(columns);
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (goes_by_name) view.query_columns.push_back(columns[i].name);
    if (!body.columns.empty()) {
      columns[i].name = body.columns[i].name;
      columns[i].comment = body.columns[i].comment;
    }
    if (!taken.insert(ToLower(columns[i].name)).second)
      return Fail(ErrorCode::kBadInput, "the view has two columns " + Quote(columns[i].name));
    names.push_back(QuoteIdentifier(columns[i].name));
  }
  if (!goes_by_name && !body.columns.empty())
    view.text = fmt::format("SELECT * FROM ({}\n) v ({})", view.text, Join(names, ", "));
  if (has_types) view.columns = std::move(columns);
  return view;
}

Result<StatementResult> Execute(Session& session, const CreateViewStatement& statement) {
  const TableName name = session.Resolve(statement.view);
  StatementResult result = session.Begin("create view", name.ToString());
  SKEP_TRY(session.catalog.DatabaseLocation(name.database));
  if (const auto present = session.catalog.GetTable(name); present) {
    result.skipped = statement.if_not_exists;
    if (result.skipped) return result;
    if (!present->view) return IsNoView(name, "choose another name, or first DROP TABLE");
  }
  SKEP_ASSIGN(const CatalogTable view, BindView(session, name, statement.body));
  if (!session.changes_catalog()) return result;
  auto created = session.catalog.CreateView(view, statement.replace);
  if (created.Is(ErrorCode::kAlreadyExists)) {
    result.skipped = statement.if_not_exists;
    created.error().hint = "write CREATE OR REPLACE VIEW, or add IF NOT EXISTS";
  }
  if (!result.skipped) SKEP_TRY(std::move(created));
  return result;
}

Result<StatementResult> Execute(Session& session, const DropViewStatement& statement) {
  const TableName name = session.Resolve(statement.name);
  StatementResult result = session.Begin("drop view", name.ToString());
  const auto present = session.catalog.GetTable(name);
  result.skipped = statement.if_exists && present.Is(ErrorCode::kNotFound);
  if (result.skipped) return result;
  if (!present) return Failure(present.error());
  if (!present->view) return IsNoView(name, "DROP TABLE drops a table");
  if (session.changes_catalog()) SKEP_TRY(session.catalog.ForgetTable(name));
  return result;
}

}  // namespace skep
