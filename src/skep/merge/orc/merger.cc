#include "skep/merge/orc/merger.h"

#include <algorithm>
#include <utility>

#include "skep/base/units.h"
#include "skep/merge/orc/merge_job.h"
#include "skep/merge/orc/read_back.h"
#include "skep/merge/orc/rewrite.h"
#include "skep/merge/orc/source.h"

namespace skep {
namespace {

using namespace orc_merge;

constexpr std::uint64_t kRehearsalDictionaryBytes = 16 * kMiB;

// Fails on whatever a merge fails on, such as a damaged index, which the library does not read.
// The library, in turn, is spared sizes that it would trust.
Result<void> Rehearse(InputFile& input, const std::string& name) {
  SKEP_ASSIGN(SourceFile source, ReadSourceFile(input, name, Statistics::kRead));
  const auto file = std::make_shared<const SourceFile>(std::move(source));
  ThreadPool this_thread(0);
  for (const StripeEntry& entry : file->stripes) {
    SKEP_ASSIGN(const SourceStripe stripe, ReadSourceStripe(input, file, entry, StripePart::kAll));
    SKEP_TRY(
        RewriteStripes({&stripe, 1}, {OrcCodec::kLz4}, kRehearsalDictionaryBytes, this_thread));
  }
  return {};
}

class OrcMerger final : public FormatMerger {
 public:
  OrcMerger(Store& store, const Settings& settings) : store_(store), settings_(settings) {}

  Result<FileSurvey> Survey(const MergeInput& file) const override {
    SKEP_ASSIGN(const auto input, store_.OpenListed(file.path, file.identity));
    SKEP_ASSIGN(const SourceFile source, ReadSourceFile(*input, file.path, Statistics::kSkip));
    const OrcCodec codec = settings_.codec.value_or(source.chunking.codec);
    return FileSurvey{.group = GroupOf(source, settings_),
                      .extension = std::string(OrcExtension(codec)),
                      .other_codec = codec != source.chunking.codec,
                      .blocks = std::ssize(source.stripes),
                      .tiny_blocks = std::ranges::count_if(source.stripes, IsTiny)};
  }

  Result<std::int64_t> Merge(std::span<const MergeInput> inputs, ByteSink& output, ThreadPool& pool,
                             const MergeWatcher& watch) const override {
    return MergeFiles(store_, settings_, inputs, output, pool, watch);
  }

  Result<std::int64_t> CountRows(std::unique_ptr<InputFile> file, const std::string& name,
                                 ThreadPool& /*pool*/) const override {
    return CountRowsWithLibrary(std::move(file), name);
  }

  Result<Digest> ReadDigest(std::unique_ptr<InputFile> file,
                            const std::string& name) const override {
    SKEP_TRY(Rehearse(*file, name));
    return DigestWithLibrary(std::move(file), name);
  }

 private:
  Store& store_;
  Settings settings_;
};

}  // namespace

Result<std::unique_ptr<FormatMerger>> MakeOrcMerger(Store& store, const TableDefinition&,
                                                    const MergeOptions& options) {
  Settings settings{.method = options.method, .memory_bytes = options.memory_bytes};
  if (!options.codec.empty()) {
    SKEP_ASSIGN(settings.codec, FindOrcCodec(options.codec));
  }
  return std::make_unique<OrcMerger>(store, settings);
}

}  // namespace skep
