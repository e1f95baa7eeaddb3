#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/commit/entry.h"
#include "skep/ingest/kafka_options.h"
#include "skep/ingest/position.h"
#include "skep/ingest/record_source.h"
#include "skep/ops/write_options.h"
#include "skep/table/context.h"

namespace skep {

// One commit, or the sum of all that a run made; `write.commit` is then the last.
struct IngestSummary {
  WriteSummary write;
  std::int64_t commits = 0;
  std::int64_t tombstones = 0;
  std::vector<OffsetRange> consumed;  // In a dry run, what would be read.
  std::vector<OffsetRange> lost;
};

struct IngestOptions {
  WriteOptions write;
  KafkaOptions kafka;
  std::string start = "earliest";  // "earliest", "latest" or a time. Applies once for each topic.
  OffsetChoice offsets = OffsetChoice::kAsk;
  bool accept_loss = false;
  bool until_end = false;
  Duration commit_interval = std::chrono::seconds(60);

  std::function<void(const IngestSummary&)> on_commit;
  // Replaces Kafka.
  std::shared_ptr<RecordSource> source;
};

// Streams a topic into a table, each record once, until the end or until `context.stop`. After any
// failure, running it again loses and repeats nothing.
Result<IngestSummary> Ingest(const Context& context, const IngestOptions& options);

}  // namespace skep
