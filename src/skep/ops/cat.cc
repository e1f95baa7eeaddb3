#include "skep/ops/cat.h"

#include <fmt/format.h>

#include "skep/commit/rejected.h"
#include "skep/format/row_printer.h"
#include "skep/storage/path.h"
#include "skep/table/conventions.h"
#include "skep/table/listing.h"
#include "skep/table/zone.h"
#include "skep/write/setup.h"

namespace skep {
namespace {

Result<void> CatRejects(const Context& context, const CatOptions& options,
                        const std::function<Result<void>(std::string_view)>& print) {
  if (!options.where.empty() || options.min_age > Duration(0))
    return Fail(ErrorCode::kUsage, "--where and --min-age do not apply to --rejects");
  SKEP_ASSIGN(const Table table, FindTable(context, options.table, Detail::kLayout));
  if (!table.identity.OwnsLog()) return {};
  std::string rest;
  return ReadRejects(*table.identity.log, [&](std::string_view text) -> Result<void> {
    SKEP_TRY(context.CheckStop());
    rest += text;
    const std::size_t whole = rest.rfind('\n') + 1;
    SKEP_TRY(print(std::string_view(rest).substr(0, whole)));
    rest.erase(0, whole);
    return {};
  });
}

}  // namespace

Result<void> Cat(const Context& context, const CatOptions& options,
                 const std::function<Result<void>(std::string_view)>& print) {
  if (options.rejects) return CatRejects(context, options, print);
  SKEP_ASSIGN(const Table table, FindTable(context, options.table, Detail::kRows));
  SKEP_ASSIGN(const auto filter, ParseWhere(context, table, options.where, options.timezone));
  WarnIfUnfinished(context, table);
  SKEP_ASSIGN(const auto partitions, ListSnapshot(context, table, filter));
  SKEP_ASSIGN(const TableSettings settings, LoadSettings(context, table));
  const std::string timezone =
      ChooseValues({.timezone = options.timezone}, settings).timezone.name();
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
                         print_unless_stopped, ZonelessTimesOf(table, settings)));
    }
  }
  return {};
}

}  // namespace skep
