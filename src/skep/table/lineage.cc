#include "skep/table/lineage.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/settings.h"
#include "skep/table/state_index.h"

namespace skep {
namespace {

Result<std::vector<std::string>> StatesToAsk(const Context& context, const std::string& root,
                                             const std::string& location) {
  if (context.state_index) return context.state_index->Find(context, root, NameOf(location));
  return ListStates(*context.store, root);
}

void WarnOfPartialCopy(const Log& log, const Tip& tip) {
  if (tip.head.phase == Phase::kDone || !tip.entry.guards.empty()) return;
  log.notify(
      fmt::format("warning: commit {} of {} is unfinished, so a copy may hold only some of its "
                  "rows, or old and new ones together; its other files stay in {}",
                  tip.entry.id.number, tip.entry.table.location, log.directory));
}

Result<TableState> InheritFromMarker(const Context& context, const std::string& location,
                                     const Identity& identity) {
  if (identity.relation == Relation::kCopy) {
    SKEP_ASSIGN(const TableState original, PublishedState(*identity.log, *identity.tip));
    const std::string reason =
        original.location == location
            ? "the table's directory was replaced by a copy, which may be older than its log"
            : fmt::format("the table is a copy of {}, whose log may have gone on since",
                          original.location);
    context.notify(reason + "; it gets a log of its own");
    WarnOfPartialCopy(*identity.log, *identity.tip);
    TableState state{.settings = original.settings,
                     .topics = original.topics,
                     .why_offsets_unsure = original.why_offsets_unsure,
                     .keeps_utc = original.keeps_utc};
    if (original.location != location) state.settings.erase(setting::kStateDir);
    MarkOffsetsUnsure(state, reason);
    return state;
  }
  const std::string reason = "the table's log is missing from " + identity.marker->state;
  // A place that the user chose may be a disk that is not mounted just now.
  if (NameOf(ParentOf(identity.marker->state)) != NameOf(DefaultStateRoot(location))) {
    return Fail(ErrorCode::kRefused, reason,
                fmt::format("bring it back, or delete {} to start a new log",
                            JoinPath(location, kMarkerName)));
  }
  context.notify("warning: " + reason + "; it gets a new one");
  return TableState{.why_offsets_unsure = reason};
}

}  // namespace

Result<TableState> PublishedState(const Log& log, const Tip& tip) {
  if (tip.head.phase != Phase::kCommitted || tip.entry.abandons) return tip.entry.table;
  SKEP_ASSIGN(Entry parent, log.ReadEntry(*tip.entry.parent()));
  return parent.table;
}

Result<Predecessors> FindPredecessors(const Context& context, const std::string& location,
                                      const std::string& other_root) {
  const std::string root = DefaultStateRoot(location);
  SKEP_ASSIGN(auto states, StatesToAsk(context, root, location));
  if (!other_root.empty() && other_root != root) {
    SKEP_ASSIGN(const auto others, StatesToAsk(context, other_root, location));
    states.append_range(others);
  }
  Predecessors found;
  for (const std::string& state : states) {
    Log log = MakeLog(context, state, location);
    auto tip = log.ReadTip();
    if (tip.Is(ErrorCode::kNotFound) || tip.Is(ErrorCode::kDenied)) continue;
    if (tip.Is(ErrorCode::kCorrupt) || tip.Is(ErrorCode::kRefused)) {
      found.why_offsets_unsure =
          fmt::format("the log in {} cannot be read, and may have been this table's", state);
      continue;
    }
    if (!tip) return Failure(tip.error());
    // Beside the table the last segment is enough, since their parent may have been moved.
    const auto is_here = [&](const std::string& place) {
      return place == location || (ParentOf(state) == root && NameOf(place) == NameOf(location));
    };
    const TableState& recorded = tip->entry.table;
    if (is_here(recorded.location) || std::ranges::any_of(recorded.former_locations, is_here)) {
      found.tables.push_back({.log = std::move(log), .tip = *std::move(tip)});
    }
  }
  std::ranges::sort(found.tables, std::ranges::greater(), [&](const Predecessor& table) {
    return std::pair(NameOf(table.tip.entry.table.location) == NameOf(location),
                     table.tip.entry.time);
  });
  return found;
}

Result<void> LeaveTrace(const Log& log) {
  const std::string root = DefaultStateRoot(log.table_location);
  if (ParentOf(log.directory) == root) return {};
  const auto write = [&]() -> Result<void> {
    SKEP_TRY(Tolerate(ErrorCode::kAlreadyExists, log.store->MakeDirectory(root, ParentOf(root))));
    SKEP_TRY(WriteFile(*log.store, JoinPath(root, log.runtime->NewId().append(kTraceSuffix)),
                       log.directory + "\n"));
    SKEP_TRY(log.store->SyncDirectory(root));
    return log.store->SyncDirectory(ParentOf(root));
  };
  return Tolerate(ErrorCode::kDenied, write());
}

void MarkOffsetsUnsure(TableState& state, const std::string& reason) {
  for (TopicPosition& position : state.topics) position.why_offsets_unsure = reason;
}

Result<void> InheritPositions(const Predecessors& predecessors, TableState& state) {
  for (const auto& [log, tip] : predecessors.tables) {
    if (tip.entry.table.id == state.id) continue;
    SKEP_ASSIGN(TableState earlier, PublishedState(log, tip));
    MarkOffsetsUnsure(
        earlier,
        "the table that was ingested here has since been moved away, replaced, dropped and "
        "re-created, or overwritten by another tool");
    for (const TopicPosition& position : earlier.topics) {
      if (!std::ranges::contains(state.topics, position.topic, &TopicPosition::topic)) {
        state.topics.push_back(position);
      }
    }
    if (state.why_offsets_unsure.empty()) state.why_offsets_unsure = earlier.why_offsets_unsure;
  }
  return {};
}

Result<TableState> InheritState(const Context& context, const std::string& location,
                                const Identity& identity, const std::string& other_root) {
  // What a new log misses is lost for good.
  if (context.state_index) context.state_index->Refresh(DefaultStateRoot(location));
  SKEP_ASSIGN(const Predecessors predecessors, FindPredecessors(context, location, other_root));
  TableState state;
  if (identity.marker) {
    SKEP_ASSIGN(state, InheritFromMarker(context, location, identity));
  } else if (predecessors.tables.empty()) {
    state.why_offsets_unsure = predecessors.why_offsets_unsure;
  } else {
    const Predecessor& latest = predecessors.tables.front();
    WarnOfPartialCopy(latest.log, latest.tip);
    state.settings = latest.tip.entry.table.settings;
    state.keeps_utc = latest.tip.entry.table.keeps_utc;
  }
  SKEP_TRY(InheritPositions(predecessors, state));
  // A metastore remembers the log even if the table has lost both its place and its marker.
  if (!identity.stamp.empty()) {
    const Log log = MakeLog(context, identity.stamp, location);
    if (const auto tip = log.ReadTip(); tip) {
      SKEP_TRY(InheritPositions({.tables = {{.log = log, .tip = *tip}}}, state));
    } else if (state.why_offsets_unsure.empty()) {
      state.why_offsets_unsure =
          "the log that the metastore names, " + identity.stamp + ", cannot be read";
    }
  }
  return state;
}

}  // namespace skep
