#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace skep {

// The limits on a directory and all that is below it. Bytes count every replica.
struct Quota {
  std::string path;
  std::int64_t names_used = 0;
  std::optional<std::int64_t> names_limit;
  std::int64_t bytes_used = 0;
  std::optional<std::int64_t> bytes_limit;
  bool is_disk = false;  // They are the size of the local file system at `path`.
};

}  // namespace skep
