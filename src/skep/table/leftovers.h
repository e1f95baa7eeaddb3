#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/base/units.h"
#include "skep/storage/store.h"

namespace skep {

// The staging directory of a Hive, Spark or MapReduce job, which may still be running.
struct Leftover {
  std::string path;  // Below the table.
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  Time modified;  // Of the newest thing in it.
};

// By path. Links inside them are not followed.
Result<std::vector<Leftover>> FindLeftovers(Store& store, const std::string& location);

// Deletes it, unless it has changed since it was found. Returns whether it did.
Result<bool> DeleteLeftover(Store& store, const std::string& location, const Leftover& leftover);

}  // namespace skep
