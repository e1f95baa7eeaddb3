#pragma once

#include <string>

#include "skep/base/result.h"

// Groups, modes, ACLs and mounts on a local file system.
namespace skep {

// Gives `directory` the group, mode and ACLs of `model`, as far as the user may.
void CopyDirectoryAccess(const std::string& model, const std::string& directory);

// Gives the open file the group, mode and ACL that it would have if it were created in `directory`,
// as far as the user may.
void InheritFileAccess(const std::string& directory, int file);

// Lets all who can use `directory` use the open file, whatever the umask.
void ShareFile(const std::string& directory, int file);

// The deepest existing directory above `destination`. Fails unless the user can write there and
// files in `source_directory` can get there by a rename.
Result<std::string> ReachableAncestor(const std::string& source_directory,
                                      const std::string& destination);

}  // namespace skep
