#include "skep/table/opening.h"

#include "skep/commit/publish.h"
#include "skep/commit/sweep.h"
#include "skep/table/attach.h"
#include "skep/table/discovery.h"
#include "skep/table/kinds.h"
#include "skep/table/listing.h"
#include "skep/table/stray_guards.h"

namespace skep {

Result<TableSettings> PrepareTable(const Context& context, Table& table, bool not_bucketed,
                                   Buckets buckets) {
  if (context.memory_bytes < kLeastMemoryBytes) {
    return Fail(ErrorCode::kUsage, "--memory must be at least " + FormatSize(kLeastMemoryBytes));
  }
  SKEP_ASSIGN(TableSettings settings, LoadSettings(context, table));
  settings.not_bucketed = settings.not_bucketed || not_bucketed;
  SKEP_TRY(CheckPlainTable(*context.store, table, settings.not_bucketed, buckets));
  SKEP_TRY(SpellKeysAsOnDisk(*context.store, table.location, table.definition));
  return settings;
}

Result<Log> OpenForWriting(const Context& context, const Table& table) {
  SKEP_ASSIGN(Log log, Attach(context, table));
  SKEP_TRY(Settle(log));
  SweepQuietly(log);
  return log;
}

Transaction BeginTransaction(const Context& context, const Table& table, std::optional<Log> log,
                             StagingOptions staging) {
  staging.buckets = Bucketing::Of(table.definition);
  TransactionOptions options{.staging = std::move(staging),
                             .concurrency = context.store->concurrency()};
  if (context.dry_run)
    options.rehearses_after = table.identity.OwnsLog() ? table.identity.tip->entry : Entry();
  options.confirm = [&](TableState& state) -> Result<void> {
    // Ctrl-C also ends the producer of a pipe, whose output then looks complete.
    SKEP_TRY(context.CheckStop());
    return ConfirmTable(context, table, state);
  };
  options.list_files = [&](std::span<const std::string> names) -> Result<std::vector<TableFile>> {
    SKEP_TRY(context.CheckStop());
    SKEP_ASSIGN(const auto listed, ListNamed(*context.store, table, names));
    SKEP_TRY(CheckNoStrayGuard(context, table, listed));
    std::vector<TableFile> files;
    for (const Partition& partition : listed) {
      files.append_range(partition.files);
      files.append_range(partition.sidecars);
    }
    return files;
  };
  if (log) return Transaction(*std::move(log), std::move(options));
  return {[&] { return OpenForWriting(context, table); }, std::move(options)};
}

void SweepQuietly(const Log& log) {
  if (const auto swept = Sweep(log); !swept) {
    log.notify("warning: old files were not cleaned up: " + swept.error().message);
  }
}

}  // namespace skep
