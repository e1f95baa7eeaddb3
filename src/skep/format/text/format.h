#pragma once

#include <memory>
#include <string>

#include "skep/base/result.h"
#include "skep/format/batch_reader.h"
#include "skep/format/file_encoder.h"
#include "skep/schema/table_definition.h"
#include "skep/schema/time.h"
#include "skep/storage/store.h"

// Hive's delimited text, LazySimpleSerDe.
namespace skep {

Result<std::unique_ptr<FormatEncoder>> MakeTextEncoder(const TableDefinition& table,
                                                       const EncoderOptions& options);

// The batches have the table's columns. The extension of `path` names the compression.
Result<std::unique_ptr<BatchReader>> OpenTextReader(std::unique_ptr<InputFile> file,
                                                    const std::string& path,
                                                    const TableDefinition& table,
                                                    const TimeZone& zone);

}  // namespace skep
