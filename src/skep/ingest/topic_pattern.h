#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/ingest/kafka_options.h"
#include "skep/ingest/outage.h"

namespace skep {

// The topics of --topic-pattern. One thread at a time.
class TopicPattern {
 public:
  // Contacts no broker yet. Fails with kUsage.
  static Result<std::unique_ptr<TopicPattern>> Open(const KafkaOptions& options);
  virtual ~TopicPattern() = default;

  // The whole name must match. Kafka's own topics never do.
  virtual bool Matches(const std::string& topic) const = 0;
  // Sorted.
  virtual Result<std::vector<std::string>> List() = 0;
};

// Calls `read` with the topics that match, and unless `once` again each time it returns for a
// change of them: with success, or with kNotFound for a topic that is gone. Calls `drop`, at least
// once, for each that is gone. Fails with kNotFound if none matches at the start.
Result<void> FollowPattern(const Context& context, Outages& outages, TopicPattern& pattern,
                           bool once,
                           const std::function<Result<void>(std::vector<std::string>)>& read,
                           const std::function<Result<void>(const std::string&)>& drop);

}  // namespace skep
