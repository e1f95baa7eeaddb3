#include "skep/ingest/position.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

constexpr std::size_t kMostListed = 12;

template <typename State>
auto* Find(State& state, const TopicInfo& info) {
  const auto found = std::ranges::find(state.topics, info.topic, &TopicPosition::topic);
  return found == state.topics.end() ? nullptr : &*found;
}

std::string Shorten(std::vector<std::string> items) {
  if (const std::size_t count = items.size(); count > kMostListed) {
    items.resize(kMostListed);
    items.push_back(fmt::format("and {} more", count - kMostListed));
  }
  return Join(items, ", ");
}

std::string DescribeOffsets(const Offsets& offsets) {
  std::vector<std::string> items;
  for (const auto& [partition, offset] : offsets) {
    items.push_back(fmt::format("partition {} at {}", partition, offset));
  }
  return Shorten(std::move(items));
}

// Why the user must say where to read from; empty if the log settles it.
std::string Question(const TableState& state, const TopicPosition* known, const TopicInfo& info) {
  if (known == nullptr) return state.doubt;
  if (known->cluster != info.cluster) {
    return fmt::format("the table was fed from cluster {}, and this is cluster {}", known->cluster,
                       info.cluster);
  }
  if (!known->topic_id.empty() && known->topic_id != info.topic_id) {
    return fmt::format("the topic was deleted and re-created: its id was {} and is {}",
                       known->topic_id, info.topic_id);
  }
  return known->doubt;
}

Result<Offsets> ChooseOffsets(const TopicBounds& bounds, OffsetChoice choice, Entry& next) {
  const TopicPosition* known = FindPosition(next.table, bounds.info);

  const std::string question = Question(next.table, known, bounds.info);
  if (question.empty()) return known != nullptr ? known->offsets : bounds.start;
  if (choice == OffsetChoice::kReset) {
    next.note = "offsets reset: " + question;
    return bounds.start;
  }
  if (choice == OffsetChoice::kKeep && known != nullptr) {
    next.note = "offsets kept: " + question;
    return known->offsets;
  }
  std::string hint = "pass --offsets reset to read from --start (default: earliest)";
  if (known != nullptr) {
    hint += fmt::format(", or --offsets keep to go on from the logged offsets ({})",
                        DescribeOffsets(known->offsets));
  }
  return Fail(ErrorCode::kRefused,
              fmt::format("cannot tell where to read topic {}: {}", bounds.info.topic, question),
              hint);
}

}  // namespace

const TopicPosition* FindPosition(const TableState& state, const TopicInfo& info) {
  return Find(state, info);
}

Result<void> PlanStart(const TopicBounds& bounds, OffsetChoice choice, bool accept_loss,
                       Entry& next) {
  const TopicInfo& info = bounds.info;
  SKEP_ASSIGN(Offsets offsets, ChooseOffsets(bounds, choice, next));
  for (const std::int32_t partition : info.partitions) {
    // A partition that was added since starts at 0, so that even its expired records are noticed.
    std::int64_t& offset = offsets[partition];
    if (const std::int64_t latest = bounds.latest.at(partition); offset > latest) {
      const std::string finding =
          fmt::format("partition {} of topic {} ends at offset {}, but the table has read up to {}",
                      partition, info.topic, latest, offset);
      if (choice != OffsetChoice::kReset) {
        return Fail(ErrorCode::kRefused, finding + ": the topic was truncated or re-created",
                    "pass --offsets reset to read that partition from --start (default: earliest)");
      }
      next.note = "offsets reset: " + finding;
      offset = bounds.start.at(partition);
    }
    if (const std::int64_t earliest = bounds.earliest.at(partition); offset < earliest) {
      next.lost.push_back(
          {.topic = info.topic, .partition = partition, .from = offset, .to = earliest});
      offset = earliest;
    }
  }
  if (!next.lost.empty() && !accept_loss) {
    return Fail(ErrorCode::kRefused,
                fmt::format("Kafka deleted records of topic {} before they were read: {}",
                            info.topic, DescribeRanges(next.lost)),
                "pass --accept-loss to go on from the oldest record left and log the gap");
  }
  TopicPosition* position = Find(next.table, info);
  if (position == nullptr) position = &next.table.topics.emplace_back();
  if (!next.note.empty()) position->witnesses.clear();
  *position = {.cluster = info.cluster,
               .topic = info.topic,
               .topic_id = info.topic_id,
               .offsets = std::move(offsets),
               .witnesses = position->witnesses};
  return {};
}

Result<void> CheckPosition(const TableState& state, const TopicInfo& info, const Offsets& offsets) {
  const TopicPosition* stored = FindPosition(state, info);
  const auto is_stored = [&](const auto& entry) {
    const auto found = stored->offsets.find(entry.first);
    return found != stored->offsets.end() && found->second == entry.second;
  };
  if (stored != nullptr && stored->cluster == info.cluster && stored->topic_id == info.topic_id &&
      stored->doubt.empty() && std::ranges::all_of(offsets, is_stored)) {
    return {};
  }
  return Fail(ErrorCode::kConflict,
              "lost to another writer, which moved the table's offsets in topic " + info.topic);
}

Result<void> PlanAdvance(const TopicInfo& info, const Offsets& from, const Offsets& to,
                         Entry& next) {
  SKEP_TRY(CheckPosition(next.table, info, from));
  TopicPosition& position = *Find(next.table, info);
  next.consumed = RangesBetween(info.topic, from, to);
  for (const OffsetRange& range : next.consumed) position.offsets[range.partition] = range.to;
  if (const auto& files = next.added; !files.empty()) {
    position.witnesses = {files.front().path, files[files.size() / 2].path, files.back().path};
    position.witnesses.erase(std::ranges::unique(position.witnesses).begin(),
                             position.witnesses.end());
  }
  return {};
}

std::vector<OffsetRange> RangesBetween(const std::string& topic, const Offsets& from,
                                       const Offsets& to) {
  std::vector<OffsetRange> ranges;
  for (const auto& [partition, offset] : to) {
    const std::int64_t first = from.at(partition);
    Check(offset >= first, "offsets never decrease");
    if (offset > first)
      ranges.push_back({.topic = topic, .partition = partition, .from = first, .to = offset});
  }
  return ranges;
}

std::string DescribeRanges(const std::vector<OffsetRange>& ranges) {
  std::vector<std::string> items;
  items.reserve(ranges.size());
  for (const OffsetRange& range : ranges) {
    items.push_back(
        range.to == range.from + 1
            ? fmt::format("partition {} offset {}", range.partition, range.from)
            : fmt::format("partition {} offsets {}-{}", range.partition, range.from, range.to - 1));
  }
  return Shorten(std::move(items));
}

}  // namespace skep
