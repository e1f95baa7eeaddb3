#pragma once

#include <functional>

#include "skep/table/context.h"

namespace skep::cli {

// Keeps one line of standard error up to date once work has taken a while. Does nothing unless that
// is a terminal.
std::function<void(const Progress&)> MakeProgressLine();

// Erases that line, so that other output can take its place. Safe to call from any thread.
void ClearProgressLine();

}  // namespace skep::cli
