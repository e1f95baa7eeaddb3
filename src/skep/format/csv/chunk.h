#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "skep/format/csv/layout.h"
#include "skep/format/csv/options.h"
#include "skep/rows/column/byte_buffer.h"
#include "skep/rows/column/time_parser.h"
#include "skep/rows/messages.h"
#include "skep/rows/rows.h"

namespace skep {

// What all the chunks of one file share.
struct CsvFile {
  std::string name;  // Empty for Kafka's records.
  std::vector<Field> fields;
  std::vector<Field> keys;  // Those of `fields` that are partition keys, with their own types.
  TimeParser times;
  CsvOptions options;
  CsvLayout layout;
  std::vector<int> targets;  // From MatchCsvFields.
  std::shared_ptr<arrow::Schema> arrow_schema = ArrowSchema(fields);
};

// `text` is whole records, on `lines` lines from `first_line` on.
std::unique_ptr<RowChunk> MakeCsvChunk(std::shared_ptr<const CsvFile> file, ByteBuffer text,
                                       std::int64_t first_line, std::int64_t lines);

Result<DecodedRows> DecodeCsvMessages(const CsvFile& file, const MessageBlock& block);

}  // namespace skep
