#pragma once

#include <optional>

#include "skep/compact/merger.h"
#include "skep/format/compression/stream.h"

namespace skep {

// `wanted` is the codec that was asked for, if any.
Result<FileSurvey> SurveyText(Store& store, const MergeInput& file,
                              std::optional<Compression> wanted);

}  // namespace skep
