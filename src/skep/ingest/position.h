#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/commit/entry.h"
#include "skep/ingest/options.h"
#include "skep/ingest/record_source.h"

// The rules for Kafka positions. Pure.
namespace skep {

// The partitions whose log is no longer the one that was read. Each has the offset from which it
// differs, if the broker can tell.
using Divergences = std::map<std::int32_t, std::optional<std::int64_t>>;

// What the broker holds now.
struct TopicBounds {
  TopicInfo info;
  Offsets earliest;  // A partition that it lacks is not checked for lost records.
  Offsets latest;
  Result<Offsets> start;  // Where --start points. A failure matters only if that is needed.
  Divergences diverged;
};

// Null if there is none. A table has one position for a topic's name, in the cluster that fed it
// last, since a mirror may hold the same records.
const TopicPosition* FindPosition(const TableState& state, const TopicInfo& info);
TopicPosition* FindPosition(TableState& state, const TopicInfo& info);

// Whether `position` counts offsets in this very topic, as far as ids can tell.
bool IsSameTopic(const TopicPosition& position, const TopicInfo& info);

Marks MarksOf(const TopicPosition& position);
// Replaces the marks of these partitions.
void SetMarks(const Marks& marks, const TopicInfo& info, TableState& state);

// Completes `next` so that its position for the topic has every partition, and can be read from.
// Fails with kRefused where that could lose or repeat records and the user has not said to.
Result<void> PlanStart(const TopicBounds& bounds, OffsetChoice choice, bool accept_loss,
                       Entry& next);

// Whether the log stands at or beyond each of `offsets`.
bool HasReached(const TableState& state, const TopicOffsets& offsets);

// Fails with kConflict unless `state` stands at `offsets`.
Result<void> CheckPosition(const TableState& state, const TopicInfo& info, const Offsets& offsets);

// Completes `next` as the commit of the records from `from` to `to`. Fails as CheckPosition does.
Result<void> PlanAdvance(const TopicInfo& info, const Offsets& from, const Offsets& to,
                         Entry& next);

// For the partitions that moved.
std::vector<OffsetRange> RangesBetween(const std::string& topic, const Offsets& from,
                                       const Offsets& to);

// For a topic that was deleted when it had reached `ends`: logs what the table lacks as lost.
void PlanLossUpTo(const std::string& topic, const Offsets& ends, Entry& next);

}  // namespace skep
