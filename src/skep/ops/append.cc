#include "skep/ops/append.h"

#include "skep/commit/transaction.h"
#include "skep/ops/internal/discarding_staging.h"
#include "skep/ops/internal/inputs.h"
#include "skep/ops/internal/write_setup.h"

namespace skep {
namespace {

WriteSummary Report(const Context& context, const Table& table, const Entry& entry,
                    const WrittenRows& written) {
  WriteSummary summary = Summarize(table, entry);
  ReportUnknownFields(context, written.unknown_fields, summary.unknown_fields);
  ReportNullPartitions(context, entry);
  return summary;
}

Result<WriteSummary> Run(const Context& context, const AppendOptions& options) {
  SKEP_ASSIGN(const Table table, FindTable(context, options.write.table));
  SKEP_ASSIGN(const WriteSetup setup,
              SetUpWrite(context, table, options.write, /*has_record_times=*/false));
  if (context.dry_run) {
    DiscardingStaging staging;
    SKEP_ASSIGN(const WrittenRows written, StageInputs(context, options.inputs, setup, staging));
    return Report(context, table, {.added = staging.files()}, written);
  }
  SKEP_ASSIGN(Log log, OpenForWriting(context, table));
  Transaction transaction(std::move(log));
  SKEP_ASSIGN(const WrittenRows written, StageInputs(context, options.inputs, setup, transaction));
  const Duration staged_at = context.runtime->Uptime();
  const auto plan = [&](const Entry&, Entry& next) -> Result<bool> {
    Check(next.rows() == written.rows, "every row is in a staged file");
    // Ctrl-C also ends the producer of a pipe, whose output then looks complete.
    SKEP_TRY(context.CheckStop());
    SKEP_TRY(ConfirmTable(context, table, next.table));
    return !next.added.empty();
  };
  SKEP_ASSIGN(const auto entry, transaction.Commit(operation::kAppend, plan));
  WriteSummary summary = Report(context, table, entry.value_or(Entry()), written);
  summary.commit_time = context.runtime->Uptime() - staged_at;
  return summary;
}

}  // namespace

Result<WriteSummary> Append(const Context& context, const AppendOptions& options) {
  return WithState(Run(context, options), "nothing was added to the table");
}

}  // namespace skep
