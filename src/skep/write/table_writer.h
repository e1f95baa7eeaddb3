#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <map>
#include <vector>
#include "skep/base/result.h"
#include "skep/base/thread_pool.h"
#include "skep/base/units.h"
#include "skep/commit/staging.h"
#include "skep/format/conventions.h"
#include "skep/rows/record_limit.h"
#include "skep/rows/rows.h"
#include "skep/schema/table_definition.h"
#include "skep/write/partitioner.h"
#include "skep/write/reject_limit.h"

namespace skep {

struct WriterOptions {
  TableDefinition table;
  std::shared_ptr<const Partitioner> partitioner;
  std::string codec;    // In lower case; empty for the format's default.
  ZoneChoice timezone;  // For formats that store wall-clock times.
  FileConventions conventions;
  std::int64_t target_bytes = 0;
  std::int64_t memory_bytes = 0;  // For all that this writer holds, chunks in flight included.
  RecordLimit record_limit;
  // If set, bad records are set aside. The caller applies the limit at the end; the writer gives up
  // early only in a flood of them.
  std::optional<double> most_reject_rate;
  std::vector<std::string> watched_columns;  // See WrittenRows::absent_columns.
  bool reads_event_times = false;            // The partitioner must have a clock.
  Time event_horizon = Time::max();  // A later event says nothing of how far its stream has come.
  // If set, gives the definition of a partition that is stored otherwise than `table`, or nothing.
  // Called once for each partition, from any thread.
  std::function<Result<std::optional<TableDefinition>>(const std::string& partition)>
      own_definition;

  void Watch(const std::string& column);
};

struct EventTimes {
  std::map<std::string, Time> ends;  // Of the periods of the table's partitions.
  std::map<std::string, std::map<std::int32_t, Time>> latest;  // By topic and Kafka partition.

  void Merge(const EventTimes& other);
};

struct WrittenRows {
  // All that were not rejected, however many rows each gave.
  std::int64_t good_records() const {
    return rows - uneven.extra_rows + uneven.skipped + uneven.filtered;
  }

  // Whether any record has become a row, or was offered to the query.
  bool has_records() const { return rows + uneven.filtered > 0; }
  // Fails with kBadInput for one of `absent_columns`. A misspelt name would store NULL for a value.
  Result<void> CheckNoneAbsent() const;

  std::int64_t rows = 0;
  std::vector<StagedFile> files;
  std::vector<StagedFile> reject_files;
  UnknownFields unknown_fields;
  std::vector<std::string> absent_columns;  // The watched ones that no record has mentioned.
  RejectCount rejects;
  UnevenRecords uneven;
  EventTimes event_times;
};

// Turns chunks of input into the staged files of one commit: one file a partition, rolling at the
// target size, however many threads work. Within a file, rows keep the order of the input.
//
// One thread at a time calls it. Several writers may share a pool. With a pool of no threads and a
// staging concurrency of one, it starts no thread and makes the same calls in every run.
class TableWriter {
 public:
  // Makes no staging call. Fails with kUsage or kRefused for a codec or format that it cannot
  // write.
  static Result<std::unique_ptr<TableWriter>> Open(WriterOptions options, Staging& staging,
                                                   ThreadPool& pool);
  // Waits for its tasks.
  virtual ~TableWriter() = default;

  // Waits while memory is short. A failure may belong to an earlier chunk; of several bad records,
  // the first in the input is reported. After a failure the writer can only be destroyed.
  virtual Result<void> Add(std::unique_ptr<RowChunk> chunk) = 0;

  // The failure that Add or Finish would report, if one has happened already. Does not wait.
  virtual Result<void> Poll() = 0;

  // Writes what is left and closes every file.
  virtual Result<WrittenRows> Finish() = 0;
};

}  // namespace skep
