#pragma once

#include <chrono>
#include <functional>

#include "skep/base/result.h"
#include "skep/ingest/batch.h"
#include "skep/ingest/position.h"
#include "skep/ingest/record_source.h"
#include "skep/table/context.h"

namespace skep {

struct StreamOptions {
  StartPoint start;
  OffsetChoice offsets = OffsetChoice::kAsk;
  bool accept_loss = false;
  bool until_end = false;
  Duration commit_interval = std::chrono::seconds(60);
};

// Asks the broker where the topic begins and ends, and where `start` points. A broker that is down
// is retried: for 20 seconds under `until_end`, else until a stop is requested.
Result<TopicBounds> SurveyTopic(const Context& context, RecordSource& source,
                                const StreamOptions& options);

// Moves records from `source` into the table, each once, until the end or until a stop is
// requested. Reading goes on while a batch commits. `on_commit` runs on the calling thread.
Result<void> RunStream(const Context& context, RecordSource& source, const StreamTarget& target,
                       const StreamOptions& options,
                       const std::function<void(const CommittedBatch&)>& on_commit);

}  // namespace skep
