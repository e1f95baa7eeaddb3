#pragma once

#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/ops/internal/write_setup.h"
#include "skep/storage/staging.h"
#include "skep/table/context.h"

namespace skep {

// Reads files, directories and standard input ("-"), in order, and stages their rows. A missing
// input is found before any is read.
Result<WrittenRows> StageInputs(const Context& context, const std::vector<std::string>& inputs,
                                const WriteSetup& setup, Staging& staging);

}  // namespace skep
