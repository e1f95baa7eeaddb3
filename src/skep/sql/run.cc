#include "skep/sql/run.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/sql/execute/session.h"

namespace skep {
namespace {

void NoteIdleSettings(const Context& context, std::span<const Statement> statements) {
  std::vector<std::string> idle;
  for (const Statement& statement : statements) {
    const auto* set = std::get_if<SetStatement>(&statement.body);
    if (set != nullptr && set->value &&
        !ScriptSettings().Set(set->key, *set->value).value_or(true) &&
        !std::ranges::contains(idle, set->key))
      idle.push_back(set->key);
  }
  if (!idle.empty()) context.notify("these settings have no effect in skep: " + Join(idle, ", "));
}

}  // namespace

Result<void> RunSql(const Context& context, std::string_view script,
                    const std::function<void(const StatementResult&)>& on_statement,
                    const SqlOptions& options) {
  SKEP_ASSIGN(const auto statements, ParseScript(script));
  NoteIdleSettings(context, statements);
  SKEP_ASSIGN(const auto catalog, context.OpenCatalog());
  Session session{.context = context,
                  .options = options,
                  .catalog = *catalog,
                  .settings = {.timezone = options.timezone}};
  std::int64_t done = 0;
  for (const Statement& statement : statements) {
    SKEP_TRY(context.CheckStop());
    auto result =
        std::visit([&](const auto& body) { return Execute(session, body); }, statement.body);
    if (result.Is(ErrorCode::kNotFound) &&
        std::ranges::any_of(session.rehearsed, [&](const std::string& name) {
          return result.error().message.contains(name + " not found");
        })) {
      context.notify(fmt::format("line {} is not rehearsed: it needs what the script would create",
                                 statement.line));
      continue;
    }
    if (!result) {
      Error& error = result.error();
      error.at = fmt::format("line {}{}{}", statement.line, error.at.empty() ? "" : "; ", error.at);
      if (done > 0) {
        error.state +=
            (error.state.empty() ? "" : "; ") + Count(done, "earlier statement") + " ran";
      }
      return Failure(error);
    }
    on_statement(*result);
    ++done;
  }
  return {};
}

}  // namespace skep
