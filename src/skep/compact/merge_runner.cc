#include "skep/compact/merge_runner.h"

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/shared_work.h"
#include "skep/base/text.h"
#include "skep/commit/discarding_staging.h"

namespace skep {
namespace {

// With this much, a merger makes the same row groups or stripes as with all the memory.
constexpr std::int64_t kLeastMergeMemory = 16 * kMiB;
constexpr std::int64_t kMemoryPerInputByte = 32;
constexpr std::int64_t kMemoryPerPlainByte = 8;
// Handing parts of a smaller merge to other threads costs more than it saves.
constexpr std::int64_t kLeastSpreadBytes = kMiB;

std::int64_t MemoryFor(const Merge& merge) {
  std::int64_t bytes = kLeastMergeMemory;
  for (const MergeFile& file : merge.inputs)
    bytes +=
        std::max(kMemoryPerInputByte * file.identity.size, kMemoryPerPlainByte * file.plain_bytes);
  return bytes;
}

}  // namespace

Result<std::shared_ptr<const MergeRecipe>> MergeRecipe::Make(const Context& context,
                                                             TableDefinition definition,
                                                             MergeOptions options) {
  auto recipe = std::make_shared<MergeRecipe>(std::move(definition), std::move(options));
  recipe->options.memory_bytes = context.memory_bytes;
  SKEP_ASSIGN(recipe->merger,
              FormatMerger::Make(*context.store, recipe->definition, recipe->options));
  return recipe;
}

// One merge's claim on the memory, and on a core unless it mostly waits for a network.
class MergeRunner::Turn {
 public:
  Turn(MergeRunner& runner, const Merge& merge)
      : runner_(runner),
        input_bytes_(TotalBytes(merge.inputs)),
        bytes_(std::min(runner.context_.memory_bytes, MemoryFor(merge))),
        cores_(RootOf(merge.inputs.front().path).empty() ? 1 : 0) {
    std::unique_lock lock(runner_.mutex_);
    runner_.turn_ended_.wait(
        lock, [&] { return runner_.free_bytes_ >= bytes_ && runner_.free_cores_ >= cores_; });
    runner_.free_bytes_ -= bytes_;
    runner_.free_cores_ -= cores_;
    // Each wakes the next, since most of those who wait would only go back to sleep.
    if (runner_.free_cores_ > 0) runner_.turn_ended_.notify_one();
  }
  Turn(const Turn&) = delete;

  ~Turn() {
    const std::scoped_lock lock(runner_.mutex_);
    runner_.free_bytes_ += bytes_;
    runner_.free_cores_ += cores_;
    runner_.turn_ended_.notify_one();
  }

  std::int64_t bytes() const { return bytes_; }
  ThreadPool& pool() const {
    return input_bytes_ < kLeastSpreadBytes ? runner_.no_threads_ : runner_.pool_;
  }

 private:
  MergeRunner& runner_;
  const std::int64_t input_bytes_;
  const std::int64_t bytes_;
  const int cores_;
};

MergeRunner::MergeRunner(const Context& context, bool verify)
    : context_(context),
      verify_(verify),
      pool_(context.PoolThreads()),
      free_bytes_(context.memory_bytes),
      free_cores_(std::max(pool_.threads(), 1)) {}

void MergeRunner::Expect(std::int64_t bytes) {
  const std::scoped_lock lock(progress_mutex_);
  progress_.total_bytes += bytes;
}

Result<void> MergeRunner::SideBySide(std::size_t count,
                                     const std::function<Result<void>(std::size_t)>& step) const {
  const int threads =
      pool_.threads() == 0 ? 1 : std::max(2 * pool_.threads(), context_.store->concurrency());
  return ParallelFor(count, threads, [&](std::size_t i) {
    return Catching("cannot merge files", [&] { return step(i); });
  });
}

Result<Digest> MergeRunner::ReadDigest(const FormatMerger& merger, const MergeFile& file) const {
  SKEP_TRY(context_.CheckStop());
  SKEP_ASSIGN(auto input, context_.store->Open(file.path));
  return merger.ReadDigest(std::move(input), file.path);
}

Result<std::int64_t> MergeRunner::Write(const Merge& merge, ByteSink& output) {
  const Turn turn(*this, merge);
  SKEP_TRY(context_.CheckStop());
  MergeOptions options = merge.recipe->options;
  options.memory_bytes = turn.bytes();
  SKEP_ASSIGN(const auto merger,
              FormatMerger::Make(*context_.store, merge.recipe->definition, options));
  std::vector<MergeInput> files;
  files.reserve(merge.inputs.size());
  for (const MergeFile& file : merge.inputs)
    files.push_back({.path = file.path, .identity = file.identity});
  return merger->Merge(files, output, turn.pool(), [&](std::int64_t bytes, std::int64_t rows) {
    const std::scoped_lock lock(progress_mutex_);
    progress_.bytes += bytes;
    progress_.rows += rows;
    context_.progress(progress_);
    return context_.CheckStop();
  });
}

Result<void> MergeRunner::CheckOutput(const Merge& merge, std::int64_t rows,
                                      const StagedOutput& output) {
  // Counting the rows of a small file takes less than waiting for a turn.
  std::optional<Turn> turn;
  if (verify_ || TotalBytes(merge.inputs) >= kLeastSpreadBytes) turn.emplace(*this, merge);
  ThreadPool& pool = turn ? turn->pool() : no_threads_;
  const FormatMerger& merger = *merge.recipe->merger;
  const std::string name = "the merged file" + merge.inputs.front().extension;
  SKEP_ASSIGN(auto file, output.ReadBack());
  SKEP_ASSIGN(const std::int64_t found, merger.CountRows(std::move(file), name, pool));
  if (found != rows) {
    return Fail(ErrorCode::kCorrupt,
                fmt::format("{} has {} instead of {}", name, Count(found, "row"), rows));
  }
  if (!verify_) return {};
  // The output is first, since it takes as long as all the others.
  std::vector<Digest> digests(merge.inputs.size() + 1);
  SKEP_TRY(ParallelFor(digests.size(), pool.threads(), [&](std::size_t i) -> Result<void> {
    if (i > 0) {
      SKEP_ASSIGN(digests[i], ReadDigest(merger, merge.inputs[i - 1]));
      return {};
    }
    SKEP_ASSIGN(auto again, output.ReadBack());
    SKEP_ASSIGN(digests[0], merger.ReadDigest(std::move(again), name));
    return {};
  }));
  Digest expected;
  for (const Digest& digest : std::span(digests).subspan(1)) expected.Append(digest);
  if (expected != digests[0])
    return Fail(ErrorCode::kCorrupt, name + " has other values than its inputs");
  return {};
}

Result<StagedFile> MergeRunner::Stage(const Merge& merge, Staging& staging) {
  if (context_.dry_run) return ImaginedFile(merge.folder, /*rows=*/0, TotalBytes(merge.inputs));
  const MergeFile& first = merge.inputs.front();
  const bool counts_by_footer = IsColumnar(merge.recipe->definition.format) && !verify_;
  SKEP_ASSIGN(
      const auto output,
      staging.NewFile({.folder = merge.folder,
                       .extension = first.extension,
                       .access = MergedAccess(merge.inputs),
                       .former_name = NameOf(first.path),
                       .keeps_order = merge.keeps_order,
                       .rereading = counts_by_footer ? Rereading::kEnds : Rereading::kAll}));
  auto file = [&]() -> Result<StagedFile> {
    SKEP_ASSIGN(const std::int64_t rows, Write(merge, *output));
    // Between two turns, since it only waits.
    SKEP_ASSIGN(StagedFile closed, output->Close(rows));
    SKEP_TRY(CheckOutput(merge, rows, *output));
    return closed;
  }();
  if (!file) output->Discard();
  return file;
}

Result<std::vector<LeftFile>> MergeRunner::FindDamaged(const Merge& merge) {
  const Turn turn(*this, merge);
  const MergeGroup& files = merge.inputs;
  std::vector<LeftFile> damaged(files.size());
  SKEP_TRY(ParallelFor(files.size(), turn.pool().threads(), [&](std::size_t i) -> Result<void> {
    if (const auto digest = ReadDigest(*merge.recipe->merger, files[i]); !digest) {
      SKEP_ASSIGN(damaged[i], Leave(files[i].path, digest.error()));
    }
    return {};
  }));
  std::erase_if(damaged, [](const LeftFile& file) { return file.path.empty(); });
  return damaged;
}

}  // namespace skep
