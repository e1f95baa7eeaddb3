#pragma once

#include <string>

#include "skep/base/result.h"
#include "skep/table/context.h"

namespace skep {

struct AnalyzeOptions {
  std::string table;        // Its name.
  std::string where;        // Empty for all partitions, and the table as a whole.
  bool counts_rows = true;  // Otherwise no file is opened.
};

// Gives a metastore the numbers of files, bytes and rows. A partition that changes meanwhile is
// left without, as if the change had come later. False, with a notice, where none can be kept.
Result<bool> Analyze(const Context& context, const AnalyzeOptions& options);

}  // namespace skep
