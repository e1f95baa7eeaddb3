#include "skep/table/leftovers.h"

#include <algorithm>

#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

bool IsLeftoverName(std::string_view name) {
  return name.starts_with(".hive-staging") || name.starts_with(".spark-staging-") ||
         name == "_temporary";
}

// `parent` is canonical, which is how a link shows.
Result<void> Measure(Store& store, const std::string& parent, const FileInfo& entry,
                     Leftover& leftover) {
  const auto modified =
      std::chrono::floor<Duration>(std::chrono::nanoseconds(entry.identity.modified_ns));
  leftover.modified = std::max(leftover.modified, Time(modified));
  if (!entry.is_directory) {
    leftover.files += 1;
    leftover.bytes += entry.identity.size;
    return {};
  }
  const std::string path = JoinPath(parent, entry.name);
  SKEP_ASSIGN(const std::string canonical, store.Canonical(path));
  if (canonical != path) return {};
  SKEP_ASSIGN(const auto children, ListIfPresent(store, path));
  for (const FileInfo& child : children) SKEP_TRY(Measure(store, path, child, leftover));
  return {};
}

Result<Leftover> Inspect(Store& store, const std::string& location, const std::string& path,
                         const FileInfo& entry) {
  Leftover leftover{.path = path};
  SKEP_ASSIGN(const std::string parent, store.Canonical(JoinPath(location, ParentOf(path))));
  SKEP_TRY(Measure(store, parent, entry, leftover));
  return leftover;
}

Result<void> Search(Store& store, const std::string& location, const std::string& directory,
                    std::vector<Leftover>& found) {
  SKEP_ASSIGN(const auto entries, ListIfPresent(store, JoinPath(location, directory)));
  for (const FileInfo& entry : entries) {
    if (!entry.is_directory) continue;
    const std::string path = JoinPath(directory, entry.name);
    if (IsLeftoverName(entry.name)) {
      SKEP_ASSIGN(found.emplace_back(), Inspect(store, location, path, entry));
    } else if (!IsHiddenName(entry.name) && entry.name.contains('=')) {
      SKEP_TRY(Search(store, location, path, found));
    }
  }
  return {};
}

}  // namespace

Result<std::vector<Leftover>> FindLeftovers(Store& store, const std::string& location) {
  std::vector<Leftover> found;
  SKEP_TRY(Search(store, location, {}, found));
  return found;
}

Result<bool> DeleteLeftover(Store& store, const std::string& location, const Leftover& leftover) {
  const std::string path = JoinPath(location, leftover.path);
  SKEP_ASSIGN(const auto entry, StatIfPresent(store, path));
  if (!entry) return false;
  SKEP_ASSIGN(const Leftover now, Inspect(store, location, leftover.path, *entry));
  if (now.modified != leftover.modified || now.bytes != leftover.bytes) return false;
  // A link goes without its target being entered.
  if (!store.Delete(path)) SKEP_TRY(DeleteTree(store, path));
  return true;
}

}  // namespace skep
