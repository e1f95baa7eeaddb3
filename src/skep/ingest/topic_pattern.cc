#include "skep/ingest/topic_pattern.h"

#include <algorithm>
#include <regex>

#include "skep/base/text.h"
#include "skep/ingest/kafka_client.h"
#include "skep/ingest/survey.h"

namespace skep {
namespace {

class KafkaTopicPattern final : public TopicPattern {
 public:
  KafkaTopicPattern(std::regex pattern, std::unique_ptr<KafkaClient> client)
      : pattern_(std::move(pattern)), client_(std::move(client)) {}

  bool Matches(const std::string& topic) const override {
    return !topic.starts_with("__") && std::regex_match(topic, pattern_);
  }

  Result<std::vector<std::string>> List() override {
    rd_kafka_poll(client_->handle(), 0);  // Its error events would pile up.
    SKEP_ASSIGN(std::vector<std::string> topics, client_->ListTopics(kBrokerTimeout));
    std::erase_if(topics, [&](const std::string& topic) { return !Matches(topic); });
    std::ranges::sort(topics);
    return topics;
  }

 private:
  const std::regex pattern_;
  const std::unique_ptr<KafkaClient> client_;
};

}  // namespace

Result<std::unique_ptr<TopicPattern>> TopicPattern::Open(const KafkaOptions& options) {
  if (!options.topics.empty())
    return Fail(ErrorCode::kUsage, "--topic and --topic-pattern exclude each other");
  std::regex pattern;
  try {
    pattern.assign(options.topic_pattern);
  } catch (const std::regex_error& error) {
    return Fail(ErrorCode::kUsage,
                "--topic-pattern: " + Quote(options.topic_pattern) +
                    " is no regular expression: " + error.what(),
                "write it like 'clicks-.*'");
  }
  KafkaOptions own = options;
  own.group = "skep";  // It joins none.
  SKEP_ASSIGN(auto client, KafkaClient::Open(own, kMiB, KafkaRole::kSurvey));
  return std::make_unique<KafkaTopicPattern>(std::move(pattern), std::move(client));
}

Result<void> FollowPattern(const Context& context, Outages& outages, TopicPattern& pattern,
                           bool once,
                           const std::function<Result<void>(std::vector<std::string>)>& read,
                           const std::function<Result<void>(const std::string&)>& drop) {
  const auto list = [&] { return outages.WaitOut("broker", [&] { return pattern.List(); }); };
  SKEP_ASSIGN(std::vector<std::string> topics, list());
  if (topics.empty()) {
    return Fail(ErrorCode::kNotFound, "no topic matches --topic-pattern",
                "the regular expression must match a whole name, as 'clicks-.*' does");
  }
  while (true) {
    context.notify("the pattern matches " + ListBriefly(topics));
    Result<void> outcome = read(topics);
    if (once || context.StopRequested() || (!outcome && !outcome.Is(ErrorCode::kNotFound)))
      return outcome;
    const std::vector<std::string> before = std::exchange(topics, {});
    while (topics.empty()) {
      const auto listed = list();
      if (context.StopRequested()) return {};
      SKEP_ASSIGN(topics, listed);
      std::vector<std::string> gone;
      std::ranges::set_difference(before, topics, std::back_inserter(gone));
      // The next start would not know of the others.
      Result<void> dropped;
      for (const std::string& topic : gone) {
        Result<void> own = drop(topic);
        if (own) continue;
        if (!dropped) context.notify(dropped.error().message);
        dropped = std::move(own);
      }
      SKEP_TRY(std::move(dropped));
      if (topics.empty()) outages.Pause();
    }
    if (!outcome && std::ranges::includes(topics, before)) return outcome;
  }
}

}  // namespace skep
