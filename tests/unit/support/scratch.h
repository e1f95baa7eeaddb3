#pragma once

#include <string>

namespace skep {

// A new directory on local disk, deleted with this object.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// Whether the run is a long one, in which sweeps use their full counts.
bool IsLongRun();

}  // namespace skep
