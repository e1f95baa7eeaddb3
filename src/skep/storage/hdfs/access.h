#pragma once

#include <string>

#include "skep/storage/hdfs/status.h"

// A rename keeps a file's group, mode and ACL, so they must be right from the start. As on local
// disk, what the user may not set is left as it is.
namespace skep::hdfs {

struct Directory {
  std::string path;
  Status status;
};

// The nearest directory above `destination` that exists. Fails with kRefused unless files can be
// renamed there from `source_directory`.
Result<Directory> ReachableAncestor(Client& client, const std::string& source_directory,
                                    const std::string& destination);

// Gives `made` the owner, group, mode and ACL of `model`.
Result<void> CopyDirectoryAccess(Client& client, const std::string& model, const std::string& made);

// Gives `file` the group and ACL that it would have had if it had been created in `directory`, and
// else the mode `plain_mode`.
Result<void> InheritFileAccess(Client& client, const Directory& directory, const std::string& file,
                               const Status& now, unsigned plain_mode);

}  // namespace skep::hdfs
