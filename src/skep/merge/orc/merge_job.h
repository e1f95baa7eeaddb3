#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "skep/merge/merger.h"
#include "skep/merge/orc/source.h"

namespace skep::orc_merge {

inline constexpr std::uint64_t kFullStripeBytes = 64 * kMiB;
inline constexpr std::uint64_t kFullStripeRows = 5'000'000;

struct Settings {
  MergeMethod method = MergeMethod::kAuto;
  std::optional<OrcCodec> codec;  // Empty to keep that of the inputs.
  std::int64_t memory_bytes = 0;
};

// Equal for files that can be merged: all that a file's footers say of every row in it.
MergeTraits GroupOf(const SourceFile& file, const Settings& settings);

// Whether it is worth the work of joining it with its neighbours.
bool IsTiny(const StripeEntry& stripe);

// See FormatMerger::Merge.
Result<std::int64_t> MergeFiles(Store& store, const Settings& settings,
                                std::span<const MergeInput> inputs, ByteSink& output,
                                ThreadPool& pool, const MergeWatcher& watch);

}  // namespace skep::orc_merge
