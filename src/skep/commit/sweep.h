#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/commit/log.h"

namespace skep {

// How long the staged files of a writer on another host must lie untouched to be taken for a dead
// writer's. A wrong guess costs that writer its commit, never a row.
inline constexpr Duration kDefaultIdleLimit = std::chrono::hours(24);

struct SweepOptions {
  Duration idle_limit = kDefaultIdleLimit;
  std::optional<Duration> retain;  // In place of each commit's own.
};

// A directory in the state whose files nobody needs.
struct Garbage {
  std::string name;
  std::int64_t files = 0;
  std::int64_t bytes = 0;
};

struct Sweepings {
  std::vector<Garbage> dead_transactions;
  std::vector<Garbage> expired_files;
  std::optional<std::int64_t> commit;
};

// What Sweep would delete. `finished` is a commit that is known to be done.
Result<Sweepings> FindGarbage(const Log& log, const CommitId& finished,
                              const SweepOptions& options);

// Commits that dead writers' transactions are aborted and that retired files have expired, then
// deletes them. Makes no commit if there are none.
Result<Sweepings> Sweep(const Log& log, const SweepOptions& options = {});

}  // namespace skep
