#include "skep/ingest/status.h"

#include <algorithm>

namespace skep {

TopicOffsets LagBehind(const TopicOffsets& latest, const TopicOffsets& from) {
  TopicOffsets lag;
  for (const auto& [topic, offsets] : from) {
    const Offsets& ends = latest.at(topic);
    for (const auto& [partition, offset] : offsets) {
      if (const auto end = ends.find(partition); end != ends.end())
        lag[topic][partition] = std::max<std::int64_t>(end->second - offset, 0);
    }
  }
  return lag;
}

}  // namespace skep
