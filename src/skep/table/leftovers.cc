#include "skep/table/leftovers.h"

#include <algorithm>

#include <cctype>
#include <utility>
#include "skep/storage/files.h"
#include "skep/storage/path.h"
#include "skep/table/table.h"

namespace skep {
namespace {

bool IsLeftoverName(std::string_view name) {
  return name.starts_with(".hive-staging") || name.starts_with(".spark-staging-") ||
         name == "_temporary";
}

constexpr std::string_view kDataxShape = "__xxxxxxxx_xxxx_4xxx_xxxx_xxxxxxxxxxxx";

bool EndsInDataxId(std::string_view name) {
  const auto fits = [](unsigned char c, char wanted) {
    return wanted == 'x' ? std::isxdigit(c) != 0 : std::cmp_equal(c, +wanted);
  };
  return name.size() > kDataxShape.size() &&
         std::ranges::equal(name.substr(name.size() - kDataxShape.size()), kDataxShape, fits);
}

// `parent` is canonical, which is how a link shows.
Result<void> Measure(Store& store, const std::string& parent, const FileInfo& entry,
                     Leftover& leftover, std::string folder, std::set<std::string>* folders) {
  leftover.modified = std::max(leftover.modified, TimeOf(entry.identity));
  if (!entry.is_directory) {
    leftover.files += 1;
    leftover.bytes += entry.identity.size;
    return {};
  }
  const std::string path = JoinPath(parent, entry.name);
  SKEP_ASSIGN(const std::string canonical, store.Canonical(path));
  if (canonical != path) return {};
  SKEP_ASSIGN(const auto children, ListIfPresent(store, path));
  if (folders != nullptr && entry.name.contains('=')) {
    folder = JoinPath(
        folder, entry.name.substr(
                    0, entry.name.size() - (EndsInDataxId(entry.name) ? kDataxShape.size() : 0)));
    folders->insert(folder);
  }
  for (const FileInfo& child : children)
    SKEP_TRY(Measure(store, path, child, leftover, folder, folders));
  return {};
}

Result<void> Search(Store& store, const std::string& location, const std::string& directory,
                    std::vector<Leftover>& found) {
  SKEP_ASSIGN(const auto entries, ListIfPresent(store, JoinPath(location, directory)));
  for (const FileInfo& entry : entries) {
    if (!entry.is_directory) continue;
    const std::string path = JoinPath(directory, entry.name);
    SKEP_ASSIGN(const bool is_leftover,
                IsStagingDirectory(store, JoinPath(location, directory), entry));
    if (is_leftover) {
      SKEP_ASSIGN(found.emplace_back(), MeasureLeftover(store, location, path, entry));
    } else if (!IsHiddenName(entry.name) && entry.name.contains('=')) {
      SKEP_TRY(Search(store, location, path, found));
    }
  }
  return {};
}

}  // namespace

Result<bool> IsDataxStaging(Store& store, const std::string& parent, const FileInfo& entry) {
  if (!entry.is_directory || !EndsInDataxId(entry.name)) return false;
  SKEP_ASSIGN(const auto files, ListIfPresent(store, JoinPath(parent, entry.name)));
  return std::ranges::all_of(files, [](const FileInfo& file) {
    const std::string_view name = file.name;
    // Spark reads the partitions of a key whose name begins with an underscore.
    return (IsHiddenName(name) && !name.contains('=')) ||
           (!file.is_directory &&
            (EndsInDataxId(name) || EndsInDataxId(name.substr(0, name.rfind('.')))));
  });
}

Result<bool> IsStagingDirectory(Store& store, const std::string& parent, const FileInfo& entry) {
  if (IsLeftoverName(entry.name)) return entry.is_directory;
  if (IsHiddenName(entry.name) || !entry.name.contains('=')) return false;
  return IsDataxStaging(store, parent, entry);
}

Result<Leftover> MeasureLeftover(Store& store, const std::string& location, const std::string& path,
                                 const FileInfo& entry, std::set<std::string>* folders) {
  Leftover leftover{.path = path};
  SKEP_ASSIGN(const std::string parent, store.Canonical(JoinPath(location, ParentOf(path))));
  SKEP_TRY(Measure(store, parent, entry, leftover, {}, folders));
  return leftover;
}

Result<std::vector<Leftover>> FindLeftovers(Store& store, const Table& table) {
  std::vector<Leftover> found;
  SKEP_TRY(Search(store, table.location, {}, found));
  const auto is_datax = [](const Leftover& leftover) { return EndsInDataxId(leftover.path); };
  if (!table.metastore || std::ranges::none_of(found, is_datax)) return found;
  // Once registered, as by Hive's MSCK REPAIR, it holds rows of the table.
  SKEP_ASSIGN(const auto registered, table.metastore->AllLocations());
  std::erase_if(found, [&](const Leftover& leftover) {
    return registered.contains(JoinPath(table.location, leftover.path));
  });
  return found;
}

Result<bool> DeleteLeftover(Store& store, const std::string& location, const Leftover& leftover) {
  const std::string path = JoinPath(location, leftover.path);
  SKEP_ASSIGN(const auto entry, StatIfPresent(store, path));
  if (!entry) return false;
  SKEP_ASSIGN(const Leftover now, MeasureLeftover(store, location, leftover.path, *entry));
  if (now.modified != leftover.modified || now.bytes != leftover.bytes) return false;
  // A link goes without its target being entered.
  if (!store.Delete(path)) SKEP_TRY(DeleteTree(store, path));
  return true;
}

}  // namespace skep
