#pragma once

#include "skep/base/result.h"
#include "skep/commit/log.h"

// Both steps can be repeated by anyone at any time, also by a writer that has slept through later
// commits, and both are durable when they succeed.
namespace skep {

// Puts every file that `entry` adds in its place in the table.
Result<void> Expose(const Log& log, const Entry& entry);

// Takes them out again for good: skep's own files are deleted, and those that it took over go back
// to where they came from.
Result<void> Withdraw(const Log& log, const Entry& entry);

}  // namespace skep
