#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/ingest/batch.h"
#include "skep/ingest/feed.h"
#include "skep/ingest/group.h"
#include "skep/ingest/outage.h"
#include "skep/ingest/position.h"
#include "skep/ingest/record_source.h"
#include "skep/ingest/status.h"
#include "skep/table/context.h"

namespace skep {

struct StreamOptions {
  std::vector<std::string> topics;  // Sorted, and at least one.
  StartPoint start;
  OffsetChoice offsets = OffsetChoice::kAsk;
  bool accept_loss = false;
  TopicFeed feed;
  FeedChange feed_change = FeedChange::kNone;
  // Whether the status has the ends of the table's other topics, but for the ignored ones.
  bool awaits_other_topics = false;
  std::vector<std::string> ignored_topics;
  bool until_end = false;
  Duration commit_interval{};
  std::int64_t commit_bytes = 0;  // Of records. A batch that has them commits early.

  // These run on the calling thread.
  std::function<void(const CommittedBatch&)> on_commit;
  std::function<void(const StreamStatus&)> on_status;
  // For each topic, once its position is logged. That is seconds before the first status.
  std::function<void(const TopicBounds&)> on_survey = [](const TopicBounds&) {};
  // Asked between commits. Once it is true, the stream commits what it has and returns.
  std::function<bool()> is_outdated = [] { return false; };
};

// Whether it is one of those other topics.
bool IsAwaited(const StreamOptions& options, const TopicPosition& position);

// Moves records from `source` into the table, each once, until the end or until a stop is
// requested. Reading goes on while a batch commits, until the next one is full. Without a group, it
// reads all partitions.
Result<void> RunStream(const Context& context, Outages& outages, RecordSource& source, Group* group,
                       StreamTarget target, StreamOptions options);

}  // namespace skep
