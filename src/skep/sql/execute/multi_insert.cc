#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/sql/check/obstacles.h"
#include "skep/sql/execute/session.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

struct InsertStep {
  const Statement* statement;
  Table target;
  std::vector<Table> sources;
};

bool ShareFiles(const Table& a, const Table& b) {
  return a.name == b.name ||
         (!a.location.empty() && !b.location.empty() &&
          (IsWithin(a.location, b.location) || IsWithin(b.location, a.location)));
}

Result<InsertStep> BindStep(const Session& session, const Statement& statement) {
  const auto& insert = std::get<InsertStatement>(statement.body);
  SKEP_ASSIGN(const Session inner, SessionFor(session, insert.name));
  SKEP_ASSIGN(BoundInsert bound, BindInsert(inner, insert));
  return InsertStep{&statement, std::move(bound.table), bound.query.tables()};
}

// So that no insert reads what another has written, and those into one table keep their order.
Result<std::vector<InsertStep>> OrderSteps(std::vector<InsertStep> waiting) {
  const auto must_wait = [&](const InsertStep& step) {
    const auto is_target = [&](const Table& table) { return ShareFiles(table, step.target); };
    return std::ranges::any_of(waiting, [&](const InsertStep& other) {
      return &other != &step && (std::ranges::any_of(other.sources, is_target) ||
                                 (&other < &step && is_target(other.target)));
    });
  };
  std::vector<InsertStep> ordered;
  while (!waiting.empty()) {
    const auto next = std::ranges::find_if_not(waiting, must_wait);
    if (next == waiting.end()) {
      return Fail(ErrorCode::kRefused,
                  "in any order, one of these inserts would read what another has written",
                  "copy the source first, with CREATE TEMPORARY TABLE ... AS SELECT");
    }
    ordered.push_back(std::move(*next));
    waiting.erase(next);
  }
  return ordered;
}

// Each insert reads the source anew. Its other obstacles are those of the inserts.
Result<void> CheckSourceIsSteady(const Session& session, const query::Syntax& source) {
  SKEP_ASSIGN(const auto query,
              query::Query::Bind(session.context, source, session.RulesForQuery()));
  if (!query.is_volatile()) return {};
  return Fail(ErrorCode::kRefused,
              "the FROM has a function such as rand or uuid, so each insert would get other rows",
              "copy the source first, with CREATE TEMPORARY TABLE ... AS SELECT");
}

std::string DescribeSteps(std::span<const InsertStep> steps) {
  std::vector<std::string> items;
  for (const InsertStep& step : steps)
    items.push_back(fmt::format("{} (line {})", step.target.name, step.statement->line));
  return items.empty() ? "none" : Join(items, ", ");
}

}  // namespace

Result<void> Execute(const Session& session, const MultiInsertStatement& statement,
                     const ReportResult& report) {
  std::vector<InsertStep> steps;
  for (const Statement& insert : statement.inserts) {
    auto step = BindStep(session, insert);
    if (step) {
      steps.push_back(*std::move(step));
      continue;
    }
    PlaceOnLine(insert.line, step.error());
    if (!session.checking()) return Failure(std::move(step).error());
    session.obstacles->push_back(std::move(step).error());
  }
  if (session.checking()) SKEP_TRY(CheckSourceIsSteady(session, statement.source));
  SKEP_ASSIGN(steps, OrderSteps(std::move(steps)));
  const Time now = session.context.runtime->Now();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    Session own = session;
    own.now = now;
    auto done = session.context.CheckStop();
    if (done) done = Dispatch(own, *steps[i].statement, report);
    if (done) continue;
    PlaceOnLine(steps[i].statement->line, done.error());
    if (session.context.dry_run) return done;
    AddState(fmt::format("of the statement's other inserts, committed: {}; not begun: {}",
                         DescribeSteps(std::span(steps).first(i)),
                         DescribeSteps(std::span(steps).subspan(i + 1))),
             done.error());
    return done;
  }
  return {};
}

}  // namespace skep
