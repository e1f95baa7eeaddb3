#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/commit/streams.h"
#include "skep/ingest/kafka_options.h"
#include "skep/ingest/record_options.h"
#include "skep/write/options.h"

namespace skep {

class RecordSource;

// The user's answer when the logged offsets may not match the table or the topic.
enum class OffsetChoice : std::uint8_t { kAsk, kKeep, kReset };

// A row that a dry run has made of a record; or a record that gives none.
struct PreviewedRow {
  std::string at;  // As `Error::at`.
  std::string partition;
  std::string values;          // A JSON object. Empty for no row.
  std::optional<Error> fault;  // If the record is bad.
};

// One commit, or the sum of all that a run made; `write.commit` is then the last.
struct IngestSummary {
  WriteSummary write;
  std::int64_t commits = 0;
  std::int64_t tombstones = 0;
  std::int64_t skipped_records = 0;   // Those with a value, but no row.
  std::vector<OffsetRange> consumed;  // In a dry run, what would be read.
  std::vector<OffsetRange> lost;
  std::int64_t late_rows = 0;
  // These two are for a whole run.
  std::int64_t files_merged = 0;
  std::int64_t partitions_completed = 0;
  // These two are for a dry run. The second is there if the table does not exist.
  std::vector<PreviewedRow> preview;
  std::string create_table;
};

// Each field is the flag of the same name in docs/ingest.md.
struct IngestOptions {
  WriteOptions write;
  KafkaOptions kafka;
  std::string start = "earliest";  // "earliest", "latest" or a time. Applies once for each topic.
  OffsetChoice offsets = OffsetChoice::kAsk;
  bool accept_loss = false;
  bool until_end = false;
  Duration commit_interval = std::chrono::seconds(60);
  std::int64_t commit_bytes = 2 * kGiB;
  std::string start_from_group;
  RecordOptions records;
  std::optional<Duration> complete_after;
  bool compact = true;
  std::optional<Duration> retain;
  std::string metrics;  // HOST:PORT; empty for none.
  bool accept_change = false;
  std::vector<std::string> forget;  // Names of flags, without their dashes.
  std::vector<std::string> ignore_topic;
  bool add_new_fields = false;  // --new-fields add.
  std::string on_complete;
  bool allow_missing_columns = false;

  std::function<void(const IngestSummary&)> on_commit;
  // Replaces Kafka, and with it the consumer group.
  std::shared_ptr<RecordSource> source;
};

}  // namespace skep
