#include <concepts>
#include <utility>

#include "skep/sql/execute/session.h"

namespace skep {
namespace {

template <typename Body, typename... Kinds>
concept OneOf = (std::same_as<Body, Kinds> || ...);

template <typename Body>
concept AboutTable = std::same_as<decltype(Body::name), TableName> &&
                     !OneOf<Body, TemporaryViewStatement, CacheStatement, UndropTableStatement>;

Session Inside(const Session& session) {
  const Temporaries& temporaries = session.temporaries;
  Session inner =
      session.With(temporaries.context(), *temporaries.catalog(), temporaries.forecast());
  inner.outer = &session;
  inner.settings.staging_directory.clear();
  if (session.checking()) session.forecast->NoteDependence();
  return inner;
}

Result<StatementResult> DropTemporaryView(Session& session, const TableName& name) {
  StatementResult result = session.Begin("drop view", Temporaries::KeyOf(name));
  result.temporary = true;
  session.temporaries.views.erase(result.name);
  if (session.checking()) session.forecast->NoteDependence();
  return result;
}

Result<StatementResult> ShowTemporaryView(Session& session, const ShowStatement& statement) {
  const query::View& view = session.temporaries.FindView(statement.name)->view;
  Forecast alone;
  SKEP_TRY(alone.CreateView(MakeView(session.Resolve(statement.name), view.columns,
                                     {.text = view.text, .database = view.database}),
                            /*replace=*/false));
  Session inner = session.With(session.context, alone, session.checking() ? &alone : nullptr);
  return Execute(inner, statement);
}

// An external one is another table's directory, whose log must not come to name it.
Result<void> CheckOwnsFiles(const Session& inner, const TableName& name) {
  if (inner.outer == nullptr) return {};
  SKEP_ASSIGN(const CatalogTable table, inner.catalog.GetTable(inner.Resolve(name)));
  if (!table.external) return {};
  return Fail(ErrorCode::kRefused, "a temporary external table can only be read",
              "leave TEMPORARY out, and drop the table at the end of the script");
}

template <typename Body>
Result<StatementResult> Route(Session& session, const Body& body) {
  return Execute(session, body);
}

template <AboutTable Body>
Result<StatementResult> Route(Session& session, const Body& body) {
  if (body.name.table.empty()) return Execute(session, body);
  if (session.temporaries.FindView(body.name) != nullptr) {
    if constexpr (OneOf<Body, DropTableStatement, DropViewStatement>)
      return DropTemporaryView(session, body.name);
    if constexpr (OneOf<Body, ShowStatement>) return ShowTemporaryView(session, body);
  }
  SKEP_ASSIGN(Session inner, SessionFor(session, body.name));
  if constexpr (!OneOf<Body, DropTableStatement, ShowStatement>)
    SKEP_TRY(CheckOwnsFiles(inner, body.name));
  return Execute(inner, body);
}

Result<StatementResult> Route(Session& session, const CreateTableStatement& body) {
  if (!body.temporary) return Execute(session, body);
  const std::string database = session.Resolve(body.table.name).database;
  SKEP_TRY(session.catalog.DatabaseLocation(database));
  SKEP_TRY(session.temporaries.Open(database));
  Session inner = Inside(session);
  SKEP_ASSIGN(StatementResult result, Execute(inner, body));
  session.temporaries.tables.insert(result.name);
  return result;
}

Result<StatementResult> Route(Session& /*session*/, const UnreadableStatement& body) {
  return Failure(body.error);
}

}  // namespace

Result<Session> SessionFor(const Session& session, const TableName& name) {
  if (session.temporaries.FindView(name) != nullptr) {
    return Fail(ErrorCode::kBadInput, Temporaries::KeyOf(name) + " is a temporary view",
                "if you mean a table of that name, put its database before it");
  }
  return session.temporaries.HasTable(session.Resolve(name)) ? Inside(session) : session;
}

Result<void> Dispatch(Session& session, const Statement& statement, const ReportResult& report) {
  const auto run = [&]<typename Body>(const Body& body) -> Result<void> {
    if constexpr (OneOf<Body, MultiInsertStatement>) {
      return Execute(session, body, report);
    } else {
      SKEP_ASSIGN(const StatementResult result, Route(session, body));
      report(result);
      return {};
    }
  };
  return std::visit(run, statement.body);
}

}  // namespace skep
