#include "skep/format/file_encoder.h"

#include <fmt/format.h>

#include "skep/format/orc/writer.h"
#include "skep/format/parquet/writer.h"

namespace skep {

Result<std::unique_ptr<FormatEncoder>> FormatEncoder::Make(const TableDefinition& table,
                                                           const EncoderOptions& options) {
  if (table.columns.empty()) {
    return Fail(ErrorCode::kRefused, "the table has no columns other than its partition keys");
  }
  if (table.format == FileFormat::kParquet) return MakeParquetEncoder(table.columns, options.codec);
  if (table.format == FileFormat::kOrc) return MakeOrcEncoder(table.columns, options);
  return Fail(ErrorCode::kRefused,
              fmt::format("skep cannot write tables stored as {}", ToString(table.format)),
              "create the table with STORED AS PARQUET");
}

}  // namespace skep
