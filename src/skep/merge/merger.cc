#include "skep/merge/merger.h"

#include <utility>

#include "skep/merge/containers/merger.h"
#include "skep/merge/orc/merger.h"
#include "skep/merge/parquet/merger.h"
#include "skep/merge/sort/merger.h"
#include "skep/merge/text/merger.h"

namespace skep {
namespace {

Result<std::unique_ptr<FormatMerger>> MakePlainMerger(Store& store, const TableDefinition& table,
                                                      const MergeOptions& options) {
  if (table.format == FileFormat::kParquet) return MakeParquetMerger(store, table, options);
  if (table.format == FileFormat::kOrc) return MakeOrcMerger(store, table, options);
  if (table.format == FileFormat::kText) return MakeTextMerger(store, table, options);
  return MakeContainerMerger(store, table, options);
}

Result<std::unique_ptr<sorting::RowFormat>> MakeRowFormat(Store& store,
                                                          const TableDefinition& table,
                                                          const MergeOptions& options) {
  if (table.format == FileFormat::kParquet) return MakeParquetRows(store, table, options);
  if (table.format == FileFormat::kOrc) return MakeOrcRows(store, table, options);
  if (table.format == FileFormat::kText) return MakeTextRows(table, options);
  return Fail(ErrorCode::kRefused,
              "the files are to be in the order of " + ToString(options.order) +
                  ", but skep merges " + std::string(ToString(table.format)) + " only by block",
              "rewrite the table with its own engine");
}

}  // namespace

Result<std::unique_ptr<FormatMerger>> FormatMerger::Make(Store& store, const TableDefinition& table,
                                                         MergeOptions options) {
  if (options.method == MergeMethod::kCopy && !options.codec.empty()) {
    return Fail(ErrorCode::kUsage, "--method copy cannot change the codec",
                "leave out one of the two");
  }
  SKEP_ASSIGN(options.order, ChooseRowOrder(table, options));
  SKEP_ASSIGN(auto plain, MakePlainMerger(store, table, options));
  if (options.order.empty()) return plain;
  SKEP_ASSIGN(auto rows, MakeRowFormat(store, table, options));
  return MakeSortingMerger(store, std::move(plain), std::move(rows), options.memory_bytes);
}

}  // namespace skep
