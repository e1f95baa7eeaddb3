#include "skep/storage/local_access.h"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <tuple>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/storage/path.h"
#include "skep/storage/posix.h"

namespace skep {
namespace {

constexpr const char* kAccessAcl = "system.posix_acl_access";
constexpr const char* kDefaultAcl = "system.posix_acl_default";
constexpr auto kSameOwner = static_cast<uid_t>(-1);
constexpr mode_t kFileMode = 0666;

std::string ReadAttribute(const std::string& path, const char* name) {
  const ssize_t size = getxattr(path.c_str(), name, nullptr, 0);
  if (size <= 0) return {};
  std::string value(size, '\0');
  return getxattr(path.c_str(), name, value.data(), value.size()) == size ? value : std::string();
}

// Read from /proc because umask(2) can only read by writing, which races with other threads.
mode_t Umask() {
  std::ifstream status("/proc/self/status");
  mode_t mask = 022;
  for (std::string word; status >> word;) {
    if (word == "Umask:" && status >> std::oct >> mask) break;
  }
  return mask;
}

bool OnSameMount(const struct statx& a, const struct statx& b) {
  const bool have_mount_ids = (a.stx_mask & b.stx_mask & STATX_MNT_ID) != 0;
  return a.stx_dev_major == b.stx_dev_major && a.stx_dev_minor == b.stx_dev_minor &&
         (!have_mount_ids || a.stx_mnt_id == b.stx_mnt_id);
}

}  // namespace

void CopyDirectoryAccess(const std::string& model, const std::string& directory) {
  struct statx status{};
  if (!StatAt(AT_FDCWD, model.c_str(), status)) return;
  // Root hands the directory to the model's owner, who could not use it otherwise.
  std::ignore =
      chown(directory.c_str(), geteuid() == 0 ? status.stx_uid : kSameOwner, status.stx_gid);
  for (const char* name : {kAccessAcl, kDefaultAcl}) {
    const std::string acl = ReadAttribute(model, name);
    if (acl.empty()) {
      removexattr(directory.c_str(), name);
    } else {
      setxattr(directory.c_str(), name, acl.data(), acl.size(), 0);
    }
  }
  // A directory that tables share stays as sticky as its parent. One table's state is not sticky,
  // since its writers rename each other's files to finish a commit.
  const mode_t sticky = model == ParentOf(directory) ? S_ISVTX : 0;
  chmod(directory.c_str(), (status.stx_mode & (sticky | S_ISGID | ACCESSPERMS)) | S_IRWXU);
}

void InheritFileAccess(const std::string& directory, int file) {
  struct statx status{};
  if (!StatAt(AT_FDCWD, directory.c_str(), status)) return;
  std::ignore =
      fchown(file, kSameOwner, (status.stx_mode & S_ISGID) != 0 ? status.stx_gid : getegid());
  const std::string acl = ReadAttribute(directory, kDefaultAcl);
  if (acl.empty()) {
    static const mode_t kUmask = Umask();
    fremovexattr(file, kAccessAcl);
    fchmod(file, kFileMode & ~kUmask);
  } else if (fsetxattr(file, kAccessAcl, acl.data(), acl.size(), 0) == 0 &&
             StatAt(file, "", status)) {
    fchmod(file, status.stx_mode & kFileMode);
  }
}

void ShareFile(const std::string& directory, int file) {
  struct statx status{};
  if (!StatAt(AT_FDCWD, directory.c_str(), status)) return;
  std::ignore = fchown(file, geteuid() == 0 ? status.stx_uid : kSameOwner, status.stx_gid);
  fchmod(file, status.stx_mode & kFileMode & ~S_IWOTH);
}

Result<std::string> ReachableAncestor(const std::string& source_directory,
                                      const std::string& destination) {
  if (destination.size() >= PATH_MAX) {
    return Fail(ErrorCode::kRefused, Quote(destination) + " is too long for a path");
  }
  for (const std::string_view name : Split(destination, '/')) {
    if (name.size() > NAME_MAX) {
      return Fail(ErrorCode::kRefused,
                  fmt::format("the name {} is longer than {} bytes", Quote(name), NAME_MAX));
    }
  }
  struct statx source{};
  if (!StatAt(AT_FDCWD, source_directory.c_str(), source)) {
    return FailWithErrno("find", source_directory);
  }
  struct statx target{};
  std::string ancestor = ParentOf(destination);
  while (!StatAt(AT_FDCWD, ancestor.c_str(), target)) {
    if (errno != ENOENT && errno != ENOTDIR) return FailWithErrno("find", ancestor);
    if (struct stat link{}; lstat(ancestor.c_str(), &link) == 0 && S_ISLNK(link.st_mode)) {
      return Fail(ErrorCode::kRefused, ancestor + " is a broken link", "mend or remove it");
    }
    ancestor = ParentOf(ancestor);
  }
  if (!S_ISDIR(target.stx_mode)) {
    return Fail(ErrorCode::kRefused, ancestor + " is a file where a directory is needed",
                "move that file away");
  }
  if (!OnSameMount(source, target)) {
    return Fail(ErrorCode::kRefused,
                fmt::format("{} and {} are on different mounts, and a commit never copies data",
                            source_directory, ancestor));
  }
  if (faccessat(AT_FDCWD, ancestor.c_str(), W_OK | X_OK, AT_EACCESS) != 0) {
    return FailWithErrno("write to", ancestor);
  }
  return ancestor;
}

}  // namespace skep
