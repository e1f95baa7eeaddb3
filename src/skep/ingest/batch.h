#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "skep/base/result.h"
#include "skep/base/thread_pool.h"
#include "skep/commit/transaction.h"
#include "skep/ingest/record_source.h"
#include "skep/write/table_writer.h"

namespace skep {

// How records become files, for as long as the table has the columns of `writer.table`.
struct RecordRoute {
  WriterOptions writer;
  MessageDecoder decode;
  std::vector<Field> fields;  // Of its rows.
  bool allow_missing_columns = false;
  // Called for each batch.
  std::function<Result<ChunkShaper>()> start_shaping = [] {
    return ChunkShaper([](std::unique_ptr<RowChunk> chunk) { return chunk; });
  };
};

// Where a stream's records go.
struct StreamTarget {
  Log log;
  RecordRoute route;
  // Runs in every commit's plan, and fails if the table is no longer fit for these rows.
  std::function<Result<void>(TableState&)> confirm;
  // Runs last in a batch's plan, and fails if the table must not get these files. It may add to the
  // feeds.
  std::function<Result<void>(Entry&)> admit = [](Entry&) { return Result<void>(); };
  // Runs before each search for the position. It may give the table more columns, or ask for a new
  // route.
  std::function<Result<bool>()> grow = [] { return Result<bool>(false); };
  // For a table that has gained columns. No batch is open meanwhile.
  std::function<Result<RecordRoute>(const std::vector<Field>& columns)> reroute;

  // Confirms the table, and fails with kConflict if `route` is out of date.
  Result<void> ConfirmRoute(TableState& state) const;
};

// The latest records, while they are too few to judge their reject rate alone.
struct RecentRecords {
  std::int64_t good = 0;
  std::int64_t rejects = 0;
};

struct CommittedBatch {
  Entry entry;
  UnknownFields unknown_fields;
  Error last_reject;       // If the entry has rejects.
  RecentRecords recent;    // For the next commit.
  Duration commit_time{};  // From the last staged byte to the end of publishing.
};

// The records of one commit, from the first that is read to the end of publishing.
class Batch {
 public:
  static Result<std::unique_ptr<Batch>> Open(const StreamTarget& target, ThreadPool& pool,
                                             std::vector<TopicInfo> topics, TopicOffsets from);

  Result<void> Add(Polled polled);
  // A bad record that was found meanwhile.
  Result<void> Poll() { return writer_->Poll(); }
  const TopicOffsets& end() const { return to_; }
  const Marks& marks(const std::string& topic) const { return marks_.at(topic); }
  std::int64_t record_bytes() const { return record_bytes_; }

  // Fails as Transaction::Commit does. Any one thread may call it.
  Result<CommittedBatch> Commit(RecentRecords recent);

 private:
  Batch(const StreamTarget& target, std::vector<TopicInfo> topics, TopicOffsets from);

  Result<void> PlanTryingNames(const WrittenRows& written, TableState& state) const;

  const StreamTarget& target_;
  const std::vector<TopicInfo> topics_;
  const TopicOffsets from_;
  TopicOffsets to_;
  std::map<std::string, Marks> marks_;  // By topic.
  std::int64_t messages_ = 0;
  std::int64_t record_bytes_ = 0;
  std::int64_t tombstones_ = 0;
  Transaction transaction_;
  ChunkShaper shape_;
  std::unique_ptr<TableWriter> writer_;
};

}  // namespace skep
