#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/format/file_encoder.h"
#include "skep/rows/batch_reader.h"
#include "skep/schema/table_definition.h"
#include "skep/schema/time.h"
#include "skep/storage/store.h"

// Tables of text. skep writes only Hive's delimited text, LazySimpleSerDe.
namespace skep {

// The one column of a text table whose columns are unknown: a STRING that holds each whole line.
inline constexpr std::string_view kLineColumn = "line";

// Fails with kUsage for an unknown codec, and with kRefused for a table whose properties would
// make readers lose or misread rows.
Result<std::unique_ptr<FormatEncoder>> MakeTextEncoder(const TableDefinition& table,
                                                       const EncoderOptions& options);

// The batches have the table's columns, or kLineColumn. The extension of `path` names the
// compression. As in Hive, delimited text that is not of its column's type is NULL, and fields
// beyond the last column are left out; RefuseLossyValues makes errors of both.
Result<std::unique_ptr<BatchReader>> OpenTextReader(std::unique_ptr<InputFile> file,
                                                    const std::string& path,
                                                    const TableDefinition& table,
                                                    const TimeZone& zone);

}  // namespace skep
