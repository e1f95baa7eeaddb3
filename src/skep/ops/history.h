#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/commit/entry.h"
#include "skep/table/context.h"

namespace skep {

struct HistoryOptions {
  std::string table;
  std::int64_t limit = 0;  // 0 for all that the log still holds.
};

struct TableHistory {
  std::string table;
  std::string location;
  std::string state_directory;  // Empty if skep has not written to the table.
  bool unfinished = false;      // The newest commit is not yet wholly published.
  std::vector<Entry> commits;   // Newest first.
};

// Changes nothing.
Result<TableHistory> History(const Context& context, const HistoryOptions& options);

}  // namespace skep
