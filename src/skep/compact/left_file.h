#pragma once

#include <cstdint>
#include <string>

namespace skep {

// A file that stays as it is.
struct LeftFile {
  std::string path;  // Whole.
  std::string reason;
  bool unreadable = false;  // Else it is sound, but cannot be merged safely.
  bool empty = false;       // It has no bytes, so no row has been left unmerged.
};

// Files that can be merged with each other, but not with most of those beside them.
struct ApartGroup {
  std::string path;  // Whole, of the first.
  std::int64_t files = 0;
  std::string reason;  // It names that file, and one of the others.
};

}  // namespace skep
