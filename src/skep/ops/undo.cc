#include "skep/ops/undo.h"

#include "skep/table/opening.h"
#include "skep/table/summary.h"
#include "skep/undo/undoing.h"

namespace skep {
namespace {

Result<WriteSummary> FindAndUndo(const Context& context, const UndoOptions& options) {
  if ((options.commit != 0) != options.since.empty()) {
    return Fail(ErrorCode::kUsage, "give either a commit's number or --since",
                "`skep history` lists the commits");
  }
  SKEP_ASSIGN(Table table, FindTable(context, options.table, Detail::kLayout));
  SKEP_ASSIGN(const TableSettings settings,
              PrepareTable(context, table, /*not_bucketed=*/true, Buckets::kKept));
  if (!table.identity.OwnsLog())
    return Fail(ErrorCode::kNotFound, "skep has made no commit to " + table.label());
  return UndoInTable(context, table, settings, options);
}

}  // namespace

Result<WriteSummary> Undo(const Context& context, const UndoOptions& options) {
  return WithState(FindAndUndo(context, options), "this undo has changed nothing in the table");
}

}  // namespace skep
