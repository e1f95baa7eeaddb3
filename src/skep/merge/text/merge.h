#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "skep/format/compression/stream.h"
#include "skep/merge/merger.h"

namespace skep {

struct TextMergeSettings {
  Compression compression = Compression::kNone;  // Of the output.
  MergeMethod method = MergeMethod::kAuto;
  std::int64_t memory_bytes = 0;
  std::optional<std::string> header;  // With which every input begins, and the output once.
};

// As FormatMerger::Merge.
Result<std::int64_t> MergeText(Store& store, const TextMergeSettings& settings,
                               std::span<const MergeInput> inputs, ByteSink& output,
                               ThreadPool& pool, const MergeWatcher& watch);

}  // namespace skep
