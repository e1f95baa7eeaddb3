#pragma once

#include <string>
#include <vector>

#include "skep/ingest/batch.h"
#include "skep/ingest/options.h"
#include "skep/ingest/position.h"
#include "skep/ingest/record_format.h"

// What `ingest --dry-run` shows of a topic's records.
namespace skep {

// About `count` records, or more: the first of `unread`, or the latest if that has none.
Result<std::vector<MessageBlock>> SampleRecords(Runtime& runtime, RecordSource& source,
                                                std::span<const TopicBounds> topics,
                                                std::span<const OffsetRange> unread,
                                                std::int64_t count);

struct Preview {
  std::vector<PreviewedRow> rows;
  std::vector<std::string> absent_columns;  // Those for which a stream would refuse these records.
};

// Of the first `count` records.
Result<Preview> PreviewRows(const RecordRoute& route, std::span<const MessageBlock> records,
                            std::int64_t count);

// The CREATE TABLE that fits the rows which the flags make of `records`.
Result<std::string> ProposeTable(const Context& context, const IngestOptions& options,
                                 const RecordFormat& format, std::span<const MessageBlock> records);

}  // namespace skep
