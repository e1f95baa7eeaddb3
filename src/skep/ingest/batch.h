#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "skep/base/result.h"
#include "skep/base/thread_pool.h"
#include "skep/commit/transaction.h"
#include "skep/ingest/record_source.h"
#include "skep/write/table_writer.h"

namespace skep {

// Where a stream's records go.
struct StreamTarget {
  Log log;
  WriterOptions writer;
  std::function<std::unique_ptr<RowChunk>(MessageBlock)> decode;
  // Runs in every commit's plan, and fails if the table is no longer fit for these rows.
  std::function<Result<void>(TableState&)> confirm;
};

struct CommittedBatch {
  Entry entry;
  UnknownFields unknown_fields;
  Duration commit_time{};  // From the last staged byte to the end of publishing.
};

// The records of one commit, from the first that is read to the end of publishing.
class Batch {
 public:
  static Result<std::unique_ptr<Batch>> Open(const StreamTarget& target, ThreadPool& pool,
                                             TopicInfo topic, Offsets from);

  Result<void> Add(Polled polled);
  // A bad record that was found meanwhile.
  Result<void> Poll() { return writer_->Poll(); }
  const Offsets& end() const { return to_; }

  // Fails as Transaction::Commit does. Any one thread may call it.
  Result<CommittedBatch> Commit();

 private:
  Batch(const StreamTarget& target, TopicInfo topic, Offsets from);

  const StreamTarget& target_;
  const TopicInfo topic_;
  const Offsets from_;
  Offsets to_;
  std::int64_t messages_ = 0;
  std::int64_t tombstones_ = 0;
  Transaction transaction_;
  std::unique_ptr<TableWriter> writer_;
};

}  // namespace skep
