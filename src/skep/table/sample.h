#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/storage/store.h"

namespace skep {

struct SampledDirectory {
  std::string path;               // Below the table; empty for its own directory.
  std::vector<FileInfo> entries;  // Hidden ones included.
};

// Whether readers would look for rows in it.
bool HoldsData(const FileInfo& entry);

// The directories met on two ways down to data files, one from the first names and one from the
// last, parents first. Gives up after `most` of them. Empty if `location` is missing.
Result<std::vector<SampledDirectory>> SampleDirectories(Store& store, const std::string& location,
                                                        std::size_t most = 64);

}  // namespace skep
