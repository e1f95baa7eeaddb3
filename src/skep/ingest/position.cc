#include "skep/ingest/position.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

template <typename State>
auto* Find(State& state, const TopicInfo& info) {
  const auto found = std::ranges::find(state.topics, info.topic, &TopicPosition::topic);
  return found == state.topics.end() ? nullptr : &*found;
}

std::string DescribeOffsets(const Offsets& offsets) {
  std::vector<std::string> items;
  for (const auto& [partition, offset] : offsets) {
    items.push_back(fmt::format("partition {} at {}", partition, offset));
  }
  return ListBriefly(std::move(items));
}

// Why the user must say where to read from; empty if the log settles it.
std::string Question(const TableState& state, const TopicPosition* known, const TopicInfo& info) {
  if (known == nullptr) return state.why_offsets_unsure;
  if (known->cluster != info.cluster) {
    return fmt::format("the table was fed from cluster {}, and this is cluster {}", known->cluster,
                       info.cluster);
  }
  if (!IsSameTopic(*known, info)) {
    return fmt::format("the topic was deleted and re-created: its id was {} and is {}",
                       known->topic_id, info.topic_id);
  }
  return known->why_offsets_unsure;
}

Result<Offsets> ChooseOffsets(const TopicBounds& bounds, OffsetChoice choice,
                              const TableState& state, std::string& note) {
  const TopicPosition* known = FindPosition(state, bounds.info);

  const std::string question = Question(state, known, bounds.info);
  if (question.empty()) return known != nullptr ? Result<Offsets>(known->offsets) : bounds.start;
  if (choice == OffsetChoice::kReset) {
    note = "offsets reset: " + question;
    return bounds.start;
  }
  if (choice == OffsetChoice::kKeep && known != nullptr) {
    note = "offsets kept: " + question;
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

// Where to read a partition that no longer has all that the table has read of it, up to `offset`.
Result<std::int64_t> ResumeAfterTruncation(const TopicBounds& bounds, std::int32_t partition,
                                           std::int64_t offset, OffsetChoice choice,
                                           std::string& note) {
  const std::int64_t latest = bounds.latest.at(partition);
  const auto found = bounds.diverged.find(partition);
  const auto fork = found == bounds.diverged.end() ? std::nullopt : found->second;
  const std::string finding = fmt::format(
      "partition {} of topic {} {}, but the table has read up to {}", partition, bounds.info.topic,
      offset > latest ? fmt::format("ends at offset {}", latest)
      : fork          ? fmt::format("has other records from offset {} on", *fork)
                      : "has other records than before",
      offset);
  if (choice == OffsetChoice::kKeep && offset <= latest) {
    note = "offsets kept: " + finding;
    return offset;
  }
  if (choice != OffsetChoice::kReset) {
    return Fail(ErrorCode::kRefused, finding + ": the topic was truncated or re-created",
                "pass --offsets reset to read that partition from " +
                    (fork ? fmt::format("offset {}", *fork) : "--start (default: earliest)"));
  }
  note = "offsets reset: " + finding;
  if (fork) return std::min(*fork, latest);
  SKEP_ASSIGN(const Offsets start, Result<Offsets>(bounds.start));
  return start.at(partition);
}

}  // namespace

bool IsSameTopic(const TopicPosition& position, const TopicInfo& info) {
  return position.cluster == info.cluster &&
         (position.topic_id.empty() || position.topic_id == info.topic_id);
}

Marks MarksOf(const TopicPosition& position) {
  Marks marks;
  for (const RecordMark& mark : position.marks) marks[mark.partition] = mark;
  return marks;
}

void SetMarks(const Marks& marks, const TopicInfo& info, TableState& state) {
  TopicPosition& position = *Find(state, info);
  Marks all = marks;
  all.merge(MarksOf(position));
  position.marks.assign_range(all | std::views::values);
}

const TopicPosition* FindPosition(const TableState& state, const TopicInfo& info) {
  return Find(state, info);
}

TopicPosition* FindPosition(TableState& state, const TopicInfo& info) { return Find(state, info); }

Result<void> PlanStart(const TopicBounds& bounds, OffsetChoice choice, bool accept_loss,
                       Entry& next) {
  const TopicInfo& info = bounds.info;
  std::string note;
  std::vector<OffsetRange> lost;
  SKEP_ASSIGN(Offsets offsets, ChooseOffsets(bounds, choice, next.table, note));
  const bool starts_afresh = !note.empty() && choice == OffsetChoice::kReset;
  for (const std::int32_t partition : info.partitions) {
    // A partition that was added since starts at 0, so that even its expired records are noticed.
    std::int64_t& offset = offsets[partition];
    const std::int64_t latest = bounds.latest.at(partition);
    if (offset > latest && FindPosition(next.table, info) == nullptr) {
      return Fail(ErrorCode::kRefused,
                  fmt::format("cannot start partition {} of topic {} at offset {}: it ends at {}",
                              partition, info.topic, offset, latest),
                  "check --start-from-group");
    }
    if (offset > latest || (!starts_afresh && bounds.diverged.contains(partition))) {
      SKEP_ASSIGN(offset, ResumeAfterTruncation(bounds, partition, offset, choice, note));
    }
    if (const auto earliest = bounds.earliest.find(partition);
        earliest != bounds.earliest.end() && offset < earliest->second) {
      lost.push_back(
          {.topic = info.topic, .partition = partition, .from = offset, .to = earliest->second});
      offset = earliest->second;
    }
  }
  if (!lost.empty() && !accept_loss) {
    return Fail(ErrorCode::kRefused,
                fmt::format("Kafka deleted records of topic {} before they were read: {}",
                            info.topic, DescribeRanges(lost)),
                "pass --accept-loss to go on from the oldest record left and log the gap");
  }
  TopicPosition* position = Find(next.table, info);
  if (position == nullptr) position = &next.table.topics.emplace_back();
  if (!note.empty()) {
    *position = {.feed = position->feed};
    next.note += (next.note.empty() ? "" : "; ") + note;
  }
  position->cluster = info.cluster;
  position->topic = info.topic;
  position->topic_id = info.topic_id;
  position->offsets = std::move(offsets);
  next.lost.append_range(lost);
  return {};
}

void PlanLossUpTo(const std::string& topic, const Offsets& ends, Entry& next) {
  TopicPosition* const position = Find(next.table, {.topic = topic});
  if (position == nullptr) return;
  for (const auto& [partition, end] : ends) {
    std::int64_t& offset = position->offsets[partition];
    if (offset < end)
      next.lost.push_back(
          {.topic = topic, .partition = partition, .from = std::exchange(offset, end), .to = end});
  }
}

bool HasReached(const TableState& state, const TopicOffsets& offsets) {
  for (const auto& [topic, partitions] : offsets) {
    const TopicPosition* stored = FindPosition(state, {.topic = topic});
    if (stored == nullptr) return false;
    for (const auto& [partition, offset] : partitions) {
      const auto found = stored->offsets.find(partition);
      if ((found == stored->offsets.end() ? 0 : found->second) < offset) return false;
    }
  }
  return true;
}

Result<void> CheckPosition(const TableState& state, const TopicInfo& info, const Offsets& offsets) {
  const TopicPosition* stored = FindPosition(state, info);
  const auto is_stored = [&](const auto& entry) {
    const auto found = stored->offsets.find(entry.first);
    return found != stored->offsets.end() && found->second == entry.second;
  };
  if (stored != nullptr && stored->cluster == info.cluster && stored->topic_id == info.topic_id &&
      stored->why_offsets_unsure.empty() && std::ranges::all_of(offsets, is_stored)) {
    return {};
  }
  return Fail(ErrorCode::kConflict,
              "another writer has moved the table's offsets in topic " + info.topic);
}

Result<void> PlanAdvance(const TopicInfo& info, const Offsets& from, const Offsets& to,
                         Entry& next) {
  SKEP_TRY(CheckPosition(next.table, info, from));
  TopicPosition& position = *Find(next.table, info);
  for (const OffsetRange& range : RangesBetween(info.topic, from, to)) {
    position.offsets[range.partition] = range.to;
    position.feed.has_rows = position.feed.has_rows || !next.added.empty();
    next.consumed.push_back(range);
  }
  if (const auto& files = next.added; !files.empty()) {
    position.latest_files = {files.front().path, files[files.size() / 2].path, files.back().path};
    position.latest_files.erase(std::ranges::unique(position.latest_files).begin(),
                                position.latest_files.end());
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

}  // namespace skep
