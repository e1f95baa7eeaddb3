#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "skep/compact/warehouse_options.h"

namespace skep {

struct KeepOptions {
  // For each pass. A table that is skipped or fails is reported again only if its reason changes.
  CompactTablesOptions compact;
  Duration interval = std::chrono::minutes(5);  // Between the end of a pass and the next.
  std::string metrics;                          // HOST:PORT, or empty.

  std::function<void(const CompactTablesSummary&)> on_pass;
};

struct KeepSummary {
  std::int64_t passes = 0;
  std::int64_t files_removed = 0;
  std::int64_t files_added = 0;
  std::int64_t bytes_added = 0;
};

}  // namespace skep
