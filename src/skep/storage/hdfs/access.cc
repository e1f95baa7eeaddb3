#include "skep/storage/hdfs/access.h"

#include <sys/stat.h>

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/storage/path.h"

namespace skep::hdfs {
namespace {

constexpr std::string_view kDefault = "default:";

Result<void> Set(Client& client, const char* operation, const std::string& path,
                 std::vector<std::pair<const char*, std::string>> arguments) {
  SKEP_TRY(client
               .Ask({.action = "set the access rights of",
                     .method = "PUT",
                     .operation = operation,
                     .path = path,
                     .arguments = std::move(arguments)})
               .body);
  return {};
}

Result<void> SetMode(Client& client, const std::string& path, unsigned mode) {
  return Set(client, "SETPERMISSION", path, {{"permission", fmt::format("{:o}", mode)}});
}

Result<void> SetGroup(Client& client, const std::string& path, const std::string& group) {
  return Tolerate(ErrorCode::kDenied, Set(client, "SETOWNER", path, {{"group", group}}));
}

std::string Rights(unsigned bits) {
  return {(bits & 4) != 0 ? 'r' : '-', (bits & 2) != 0 ? 'w' : '-', (bits & 1) != 0 ? 'x' : '-'};
}

// With named entries, the mode's middle digit is the mask, and the group has an entry of its own.
std::vector<std::string> WholeAcl(std::vector<std::string> entries, unsigned mode) {
  const bool has_mask = std::ranges::any_of(
      entries, [](const std::string& entry) { return !entry.starts_with(kDefault); });
  entries.push_back("user::" + Rights(mode >> 6));
  entries.push_back((has_mask ? "mask::" : "group::") + Rights(mode >> 3));
  entries.push_back("other::" + Rights(mode));
  return entries;
}

std::vector<std::string> InheritedByFile(const std::vector<std::string>& directory_entries) {
  const bool has_mask = std::ranges::any_of(directory_entries, [](const std::string& entry) {
    return entry.starts_with("default:mask:");
  });
  std::vector<std::string> entries;
  for (const std::string& entry : directory_entries) {
    if (!entry.starts_with(kDefault)) continue;
    std::string& own = entries.emplace_back(entry.substr(kDefault.size()));
    if (own.contains("::") && !(has_mask && own.starts_with("group"))) own.back() = '-';
  }
  return entries;
}

Result<void> CheckNames(const std::string& destination) {
  constexpr std::size_t kLongestName = 255;
  for (const std::string_view name : Split(BelowRoot(destination), '/')) {
    if (name.size() > kLongestName) {
      return Fail(ErrorCode::kRefused,
                  fmt::format("the name {} is longer than {} bytes", Quote(name), kLongestName));
    }
  }
  return {};
}

Result<void> CheckSameZone(Client& client, const Directory& a, const Directory& b) {
  bool same = a.status.encrypted == b.status.encrypted;
  if (same && a.status.encrypted) {
    // The answer is that of the zone around the path's parent.
    SKEP_ASSIGN(const std::string first, GetTrashRoot(client, JoinPath(a.path, "any")));
    SKEP_ASSIGN(const std::string second, GetTrashRoot(client, JoinPath(b.path, "any")));
    same = first == second;
  }
  if (same) return {};
  return Fail(
      ErrorCode::kRefused,
      fmt::format("{} and {} are not in the same encryption zone, and a commit never copies data",
                  a.path, b.path));
}

}  // namespace

Result<Directory> ReachableAncestor(Client& client, const std::string& source_directory,
                                    const std::string& destination) {
  SKEP_TRY(CheckNames(destination));
  Directory source{.path = source_directory};
  SKEP_ASSIGN(source.status, GetStatus(client, source.path));
  Directory ancestor{.path = destination};
  Result<Status> status = Fail(ErrorCode::kRefused, destination + " is the root of its cluster");
  while (!ParentOf(ancestor.path).empty()) {
    ancestor.path = ParentOf(ancestor.path);
    status = GetStatus(client, ancestor.path);
    if (!status.Is(ErrorCode::kNotFound)) break;
  }
  SKEP_ASSIGN(ancestor.status, std::move(status));
  if (!ancestor.status.info.is_directory) {
    return Fail(ErrorCode::kRefused, ancestor.path + " is a file where a directory is needed",
                "move that file away");
  }
  SKEP_TRY(CheckSameZone(client, source, ancestor));
  SKEP_TRY(client
               .Ask({.action = "write to",
                     .operation = "CHECKACCESS",
                     .path = ancestor.path,
                     .arguments = {{"fsaction", "-wx"}}})
               .body);
  return ancestor;
}

Result<void> CopyDirectoryAccess(Client& client, const std::string& model,
                                 const std::string& made) {
  SKEP_ASSIGN(const Status wanted, GetStatus(client, model));
  SKEP_ASSIGN(const Status now, GetStatus(client, made));
  if (wanted.group != now.group) SKEP_TRY(SetGroup(client, made, wanted.group));
  // A directory that tables share stays as sticky as its parent. One table's state is not sticky,
  // since its writers rename each other's files to finish a commit.
  const unsigned sticky = model == ParentOf(made) ? S_ISVTX : 0;
  const unsigned mode = (wanted.mode & (sticky | ACCESSPERMS)) | S_IRWXU;
  if (now.has_acl) SKEP_TRY(Set(client, "REMOVEACL", made, {}));
  if (wanted.has_acl) {
    SKEP_ASSIGN(auto entries, GetAcl(client, model));
    SKEP_TRY(
        Set(client, "SETACL", made, {{"aclspec", Join(WholeAcl(std::move(entries), mode), ",")}}));
  }
  if (mode != now.mode || now.has_acl) SKEP_TRY(SetMode(client, made, mode));
  if (wanted.owner == now.owner) return {};
  // The superuser hands the directory to the model's owner, who could not use it otherwise.
  return Tolerate(ErrorCode::kDenied, Set(client, "SETOWNER", made, {{"owner", wanted.owner}}));
}

Result<void> InheritFileAccess(Client& client, const Directory& directory, const std::string& file,
                               const Status& now, unsigned plain_mode) {
  if (directory.status.group != now.group) SKEP_TRY(SetGroup(client, file, directory.status.group));
  if (directory.status.has_acl) {
    SKEP_ASSIGN(const auto entries, GetAcl(client, directory.path));
    if (const auto inherited = InheritedByFile(entries); !inherited.empty())
      return Set(client, "SETACL", file, {{"aclspec", Join(inherited, ",")}});
  }
  if (now.has_acl) SKEP_TRY(Set(client, "REMOVEACL", file, {}));
  if (now.has_acl || now.mode != plain_mode) return SetMode(client, file, plain_mode);
  return {};
}

}  // namespace skep::hdfs
