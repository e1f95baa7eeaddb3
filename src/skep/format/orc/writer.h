#pragma once

#include <memory>
#include <span>

#include "skep/base/result.h"
#include "skep/format/file_encoder.h"
#include "skep/schema/type.h"

namespace skep {

// Writes ORC files that every reader treats as it does Spark's; see docs/files.md. A block is a
// stripe. Fails with kUsage for an unknown codec or zone.
Result<std::unique_ptr<FormatEncoder>> MakeOrcEncoder(std::span<const Field> columns,
                                                      const EncoderOptions& options);

}  // namespace skep
