#include "skep/ingest/lag_watch.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

constexpr Duration kSampleInterval = std::chrono::seconds(5);
constexpr Duration kWarningInterval = std::chrono::minutes(1);
constexpr std::size_t kSamples = 4;
// A worker that keeps up is behind by what arrives during one fetch.
constexpr std::int64_t kLeastGrowth = 1000;

struct Stage {
  Duration time;
  std::string_view name;
  std::string_view cure;
};

}  // namespace

std::string LagWatch::Observe(const StreamStatus& status, Duration now) {
  if (!status.latest || (!rising_.empty() && now - rising_.back().at < kSampleInterval)) return {};
  Sample last{.at = now, .stages = status.stages};
  for (const auto& [topic, partitions] : LagBehind(*status.latest, status.read)) {
    for (const auto& [partition, lag] : partitions) last.unread += lag;
  }
  if (!rising_.empty() && last.unread < rising_.back().unread + kLeastGrowth) rising_.clear();
  rising_.push_back(last);
  if (rising_.size() > kSamples) rising_.pop_front();
  if (rising_.size() < kSamples || (warned_at_ && now - *warned_at_ < kWarningInterval)) return {};
  warned_at_ = now;

  const Sample& first = rising_.front();
  const Stage slowest = std::ranges::max(
      std::to_array<Stage>({{last.stages.fetch - first.stages.fetch, "fetching from Kafka",
                             "add workers, or check the network and the brokers' quotas"},
                            {last.stages.write - first.stages.write, "decoding and writing",
                             "add cores or workers, or choose a faster --codec"},
                            {last.stages.commit - first.stages.commit, "committing",
                             "check the storage and the metastore, or raise --commit-size"}}),
      {}, &Stage::time);
  const Duration span = last.at - first.at;
  return fmt::format(
      "warning: the lag has grown from {} to {} in {} s. The slow stage is {}, with {}% of the "
      "time; {}",
      fmt::group_digits(first.unread), Count(last.unread, "record"),
      std::chrono::round<std::chrono::seconds>(span).count(), slowest.name,
      100 * slowest.time / span, slowest.cure);
}

}  // namespace skep
