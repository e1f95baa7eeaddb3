#pragma once

#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/commit/entry.h"
#include "skep/input/options.h"
#include "skep/ops/workers.h"
#include "skep/ops/write_options.h"
#include "skep/table/context.h"

namespace skep {

struct AppendOptions {
  WriteOptions write;
  std::vector<std::string> inputs;  // Files, directories, tables, or "-" for standard input.
  InputOptions input;
  bool adopt = false;           // Move the input files into the table as they are.
  std::string idempotency_key;  // A later write with the same key does nothing.

  // These have no flag.
  bool keep_adopted = false;  // Copy the files byte for byte instead of moving them.
  // A query's latest batch does nothing when it comes again, and an earlier one is refused.
  StreamBatch batch;
  // If set, they write the rows, and `input.rows` gives only the columns.
  std::optional<Workers> workers;
};

// Adds the rows of the inputs in one commit. After any failure but kOutcomeUnknown the table is as
// it was.
Result<WriteSummary> Append(const Context& context, const AppendOptions& options);

}  // namespace skep
