#include "skep/format/file_encoder.h"

#include "skep/format/orc/writer.h"
#include "skep/format/parquet/writer.h"
#include "skep/format/text/format.h"
#include "skep/schema/serde.h"

namespace skep {

Result<std::unique_ptr<FormatEncoder>> FormatEncoder::Make(const TableDefinition& table,
                                                           const EncoderOptions& options) {
  if (!HasWrittenFormat(table))
    return Fail(ErrorCode::kRefused, "skep writes rows only as Parquet, ORC or delimited text");
  if (table.format == FileFormat::kText) return MakeTextEncoder(table, options);
  if (table.columns.empty()) {
    return Fail(ErrorCode::kRefused, "the table has no columns other than its partition keys");
  }
  if (table.format == FileFormat::kParquet) return MakeParquetEncoder(table.columns, options);
  return MakeOrcEncoder(table.columns, options);
}

}  // namespace skep
