#include "skep/ingest/survey.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/storage/files.h"

namespace skep {

Result<TopicBounds> SurveyTopic(RecordSource& source, const std::string& topic,
                                const StartPoint& start) {
  TopicBounds bounds;
  SKEP_ASSIGN(bounds.info, source.Describe(topic, kBrokerTimeout));
  SKEP_ASSIGN(bounds.earliest, source.Locate(bounds.info, {}, kBrokerTimeout));
  bounds.start = start.kind == StartPoint::Kind::kEarliest
                     ? Result<Offsets>(bounds.earliest)
                     : source.Locate(bounds.info, start, kBrokerTimeout);
  if (!bounds.start && bounds.start.error().IsOutage()) return Failure(bounds.start.error());
  if (bounds.start && bounds.start->empty() && start.kind == StartPoint::Kind::kGroup) {
    bounds.start =
        Fail(ErrorCode::kNotFound,
             fmt::format("group {} has no offsets in topic {}", Quote(start.group), topic),
             "check --start-from-group; Kafka forgets a group that has been idle for days");
  }
  if (bounds.start) bounds.start->insert_range(bounds.earliest);
  SKEP_ASSIGN(bounds.latest,
              source.Locate(bounds.info, {.kind = StartPoint::Kind::kLatest}, kBrokerTimeout));
  return bounds;
}

Result<void> DoubtMissingRows(const Log& log, TableState& state, const std::string& topic) {
  const auto position = std::ranges::find(state.topics, topic, &TopicPosition::topic);
  if (position == state.topics.end() || position->witnesses.empty()) return {};
  for (const std::string& path : position->witnesses) {
    SKEP_ASSIGN(const auto found, StatIfPresent(*log.store, log.InTable(path)));
    if (found) return {};
  }
  if (position->doubt.empty()) {
    position->doubt = "another tool has removed the files of the latest commit, such as " +
                      position->witnesses.back();
  }
  return {};
}

}  // namespace skep
