#include "skep/table/lineage.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

// By the last segment alone, since the parent may have been moved with both table and state.
bool StoodAt(const TableState& state, const std::string& location) {
  const auto same_name = [&](const std::string& other) {
    return NameOf(other) == NameOf(location);
  };
  return same_name(state.location) || std::ranges::any_of(state.former_locations, same_name);
}

Result<TableState> Inherit(const Log& log, const Tip& tip, const std::string& reason) {
  TableState last = tip.entry.table;
  if (tip.head.phase != Phase::kDone) {
    log.notify(fmt::format("warning: commit {} of {} is unfinished; its files stay in {}",
                           tip.entry.id.number, last.location, log.directory));
  }
  // Rows of an unfinished commit may be missing: better to read them twice than never.
  if (tip.head.phase == Phase::kCommitted && !tip.entry.abandons) {
    SKEP_ASSIGN(Entry parent, log.ReadEntry(*tip.entry.parent()));
    last = std::move(parent.table);
  }
  TableState state{.settings = last.settings, .topics = last.topics, .doubt = last.doubt};
  CastDoubt(state, reason);
  return state;
}

}  // namespace

Result<Predecessor> FindPredecessor(const Context& context, const std::string& location) {
  const std::string root = DefaultStateRoot(location);
  SKEP_ASSIGN(const auto states, ListIfPresent(*context.store, root));
  Predecessor newest;
  for (const FileInfo& state : states) {
    if (!state.is_directory || !IsId(state.name)) continue;
    Log log = MakeLog(context, JoinPath(root, state.name), location);
    auto tip = log.ReadTip();
    if (tip.Is(ErrorCode::kNotFound) || tip.Is(ErrorCode::kDenied)) continue;
    if (tip.Is(ErrorCode::kCorrupt) || tip.Is(ErrorCode::kRefused)) {
      newest.doubt = fmt::format("the log in {} cannot be read, and may have been this table's",
                                 log.directory);
      continue;
    }
    if (!tip) return Failure(tip.error());
    if (StoodAt(tip->entry.table, location) &&
        (!newest.tip || tip->entry.time > newest.tip->entry.time)) {
      newest.log = std::move(log);
      newest.tip = *std::move(tip);
    }
  }
  return newest;
}

void CastDoubt(TableState& state, const std::string& reason) {
  for (TopicPosition& position : state.topics) position.doubt = reason;
}

Result<TableState> InheritState(const Context& context, const std::string& location,
                                const Identity& identity) {
  if (identity.relation == Relation::kUnmarked) {
    SKEP_ASSIGN(const Predecessor before, FindPredecessor(context, location));
    if (!before.tip) return TableState{.doubt = before.doubt};
    return Inherit(*before.log, *before.tip,
                   "the table that was ingested here has since been moved away, dropped and "
                   "re-created, or overwritten by another tool");
  }
  if (identity.relation == Relation::kCopy) {
    const std::string& original = identity.tip->entry.table.location;
    const std::string reason =
        original == location
            ? "the table's directory was replaced by a copy, which may be older than its log"
            : fmt::format("the table is a copy of {}, whose log may have gone on since", original);
    context.notify(reason + "; it gets a log of its own");
    return Inherit(*identity.log, *identity.tip, reason);
  }
  const std::string reason = "the table's log is missing from " + identity.marker->state;
  // A place that the user chose may be a disk that is not mounted just now.
  if (NameOf(ParentOf(identity.marker->state)) != NameOf(DefaultStateRoot(location))) {
    return Fail(ErrorCode::kRefused, reason,
                fmt::format("bring it back, or delete {} to start a new log",
                            JoinPath(location, kMarkerName)));
  }
  context.notify("warning: " + reason + "; it gets a new one");
  return TableState{.doubt = reason};
}

}  // namespace skep
