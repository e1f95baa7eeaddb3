#include "skep/table/state_index.h"

#include <memory>
#include <utility>

#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/identity.h"

namespace skep {

Result<std::vector<std::string>> ListStates(Store& store, const std::string& root) {
  SKEP_ASSIGN(const auto entries, ListIfPresent(store, root));
  std::vector<std::string> states;
  for (const FileInfo& entry : entries) {
    if (entry.is_directory && IsId(entry.name)) {
      states.push_back(JoinPath(root, entry.name));
    } else if (entry.name.ends_with(kTraceSuffix)) {
      const auto path = ReadFile(store, JoinPath(root, entry.name));
      if (path.Is(ErrorCode::kNotFound) || path.Is(ErrorCode::kDenied)) continue;
      if (!path) return Failure(path.error());
      if (path->ends_with('\n')) states.push_back(path->substr(0, path->size() - 1));
    }
  }
  return states;
}

Result<void> StateIndex::AddNewStates(const Context& context, const std::string& path, Root& root) {
  SKEP_ASSIGN(const auto states, ListStates(*context.store, path));
  for (const std::string& state : states) {
    if (root.known.contains(state)) continue;
    const auto tip = MakeLog(context, state, {}).ReadTip();
    if (tip.Is(ErrorCode::kNotFound)) continue;  // It may be in the making.
    root.known.insert(state);
    if (!tip) {
      if (!tip.Is(ErrorCode::kDenied)) root.unreadable.push_back(state);
      continue;
    }
    std::set<std::string_view> names = {NameOf(tip->entry.table.location)};
    for (const std::string& place : tip->entry.table.former_locations) names.insert(NameOf(place));
    for (const std::string_view name : names) root.states_by_name.emplace(name, state);
  }
  root.is_listed = true;
  return {};
}

Result<std::vector<std::string>> StateIndex::Find(const Context& context, const std::string& root,
                                                  std::string_view name) {
  const std::scoped_lock lock(mutex_);
  Root& found = roots_[root];
  if (!found.is_listed) SKEP_TRY(AddNewStates(context, root, found));
  std::vector<std::string> states = found.unreadable;
  for (auto [each, end] = found.states_by_name.equal_range(name); each != end; ++each)
    states.push_back(each->second);
  return states;
}

void StateIndex::Refresh(const std::string& root) {
  const std::scoped_lock lock(mutex_);
  roots_[root].is_listed = false;
}

Context WithStateIndex(Context context) {
  if (!context.state_index) context.state_index = std::make_shared<StateIndex>();
  return context;
}

}  // namespace skep
