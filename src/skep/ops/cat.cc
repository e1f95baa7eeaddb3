#include "skep/ops/cat.h"

#include <fmt/format.h>

#include "skep/format/row_printer.h"
#include "skep/ops/internal/write_setup.h"
#include "skep/storage/path.h"
#include "skep/table/listing.h"

namespace skep {

Result<void> Cat(const Context& context, const CatOptions& options,
                 const std::function<Result<void>(std::string_view)>& print) {
  SKEP_ASSIGN(const Table table, FindTable(context, options.table));
  SKEP_ASSIGN(const auto filter,
              PartitionFilter::Parse(options.where, table.definition.partition_keys));
  if (table.identity.OwnsLog() && table.identity.tip->head.phase != Phase::kDone) {
    context.notify(
        fmt::format("warning: commit {} is unfinished; if its writer has died, run `skep recover`",
                    table.identity.tip->head.commit.number));
  }
  SKEP_ASSIGN(const auto partitions, ListSnapshot(context, table, filter));
  SKEP_ASSIGN(const TableSettings settings, LoadSettings(context, table));
  const std::string timezone = ChooseValues({.timezone = options.timezone}, settings).timezone;
  const Time now = context.runtime->Now();
  const auto print_unless_stopped = [&](std::string_view lines) -> Result<void> {
    SKEP_TRY(context.CheckStop());
    return print(lines);
  };
  for (const Partition& partition : partitions) {
    const TableDefinition definition = partition.own.AppliedTo(table.definition);
    for (const TableFile& file : partition.files) {
      if (file.identity.size == 0 || IsYounger(file, options.min_age, now)) continue;
      const std::string path = JoinPath(table.location, file.path);
      SKEP_ASSIGN(auto input, context.store->Open(path));
      SKEP_TRY(PrintRows(std::move(input), path, definition, partition.values, timezone,
                         print_unless_stopped));
    }
  }
  return {};
}

}  // namespace skep
