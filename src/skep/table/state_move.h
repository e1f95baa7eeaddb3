#pragma once

#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/commit/log.h"
#include "skep/commit/transaction.h"

namespace skep {

// Commits `plan`, and renames the state directory into `root`. Writers that are at work fail.
// Wherever this is interrupted the table finds its log, and calling it again finishes the move.
Result<std::optional<Entry>> MoveState(const Log& log, const std::string& root, const Plan& plan);

}  // namespace skep
