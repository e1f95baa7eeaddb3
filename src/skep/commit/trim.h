#pragma once

#include <cstdint>

#include "skep/base/result.h"
#include "skep/commit/log.h"

namespace skep {

inline constexpr std::int64_t kKeptEntries = 1000;

// True for one commit in a hundred, so that the others do the same work however long the log is.
bool IsTrimDue(const Entry& entry);

// Deletes the entries more than kKeptEntries before `finished`, except those whose retired files
// still wait.
Result<void> TrimLog(const Log& log, const Entry& finished);

}  // namespace skep
