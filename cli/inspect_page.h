#pragma once

#include <string>
#include <vector>

#include "selection.h"
#include "skep/ops/inspect.h"

namespace skep::cli {

// One HTML page that has no script and loads nothing.
std::string RenderPage(const TableSelection& selection, const std::vector<TableReport>& reports,
                       Time now);

}  // namespace skep::cli
