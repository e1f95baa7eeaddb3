#include "support/scratch.h"

#include <cstdlib>
#include <filesystem>

#include "skep/base/result.h"

namespace skep {

ScratchDirectory::ScratchDirectory()
    : path_(std::filesystem::canonical(std::filesystem::temp_directory_path()) / "skep-XXXXXX") {
  Check(mkdtemp(path_.data()) != nullptr, "cannot make a scratch directory");
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

bool IsLongRun() { return std::getenv("SKEP_TEST_LONG") != nullptr; }

}  // namespace skep
