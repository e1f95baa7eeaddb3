#include "skep/merge/orc/merge_job.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "skep/base/shared_work.h"
#include "skep/base/units.h"
#include "skep/format/orc/fields.h"
#include "skep/format/orc/stripe_joiner.h"
#include "skep/merge/orc/rewrite.h"
#include "skep/merge/writers.h"

namespace skep::orc_merge {
namespace {

using namespace orc_field;

constexpr std::string_view kFailure = "cannot merge ORC";

constexpr std::uint64_t kTinyStripeBytes = 4 * kMiB;
constexpr std::uint64_t kTinyStripeRows = 250'000;
constexpr std::uint64_t kLeastFullStripeBytes = 1 * kMiB;

// Files up to this size are read whole, several at once.
constexpr std::int64_t kSmallFileBytes = 2 * kMiB;
constexpr std::int64_t kWaveBytes = 4 * kMiB;
constexpr std::size_t kWaveFiles = 64;
constexpr std::uint64_t kCopyBytes = 1 * kMiB;

// The memory for a node's footers, for each stripe and each row group.
constexpr std::uint64_t kNodeBytes = 512;
constexpr std::uint64_t kUsualCompressionRatio = 4;

// An input whose footers have been read. A small one has its stripes, and a large one is open.
struct Loaded {
  std::shared_ptr<const SourceFile> file;
  std::vector<SourceStripe> stripes;
  std::unique_ptr<InputFile> input;
  MergeTraits group;
};

// The memory for rewriting a stripe, in its own size. It is held before and after, its streams are
// copied as they grow, and dictionaries take their share.
constexpr std::uint64_t kRewriteCost = 5;

// How the memory is shared.
struct Budget {
  Budget(std::uint64_t memory_bytes, std::uint64_t threads)
      : stripe_bytes(
            std::clamp(memory_bytes / kRewriteCost, kLeastFullStripeBytes, kFullStripeBytes)),
        stripes_at_once(
            std::clamp<std::uint64_t>(memory_bytes / (kRewriteCost * stripe_bytes), 1, threads)),
        dictionary_bytes(std::max(memory_bytes / (4 * threads), kLeastFullStripeBytes)) {}

  std::uint64_t stripe_bytes;
  std::uint64_t stripes_at_once;
  std::uint64_t dictionary_bytes;
};

// Stripes that are to become one.
struct Batch {
  std::vector<SourceStripe> stripes;
  std::uint64_t weight = 0;
  std::uint64_t rows = 0;
  std::string footer;  // What their footers have in common.
};

class MergeJob {
 public:
  MergeJob(Store& store, const Settings& settings, ByteSink& output, ThreadPool& pool,
           const MergeWatcher& watch)
      : store_(store),
        settings_(settings),
        pool_(pool),
        watch_(watch),
        budget_(settings.memory_bytes, std::max(pool.threads(), 1)),
        joiner_(tail_, output) {}

  Result<std::int64_t> Run(std::span<const MergeInput> inputs) {
    while (!inputs.empty()) {
      std::size_t count = 0;
      for (std::int64_t bytes = 0;
           count < std::min(inputs.size(), kWaveFiles) && bytes < kWaveBytes;) {
        bytes += inputs[count++].identity.size;
      }
      std::vector<Loaded> wave(count);
      SKEP_TRY(ShareWork(pool_, count, [&](std::size_t i) {
        return Catching(kFailure, [&] { return Load(inputs[i], wave[i]); });
      }));
      for (std::size_t i = 0; i < count; ++i) SKEP_TRY(AddFile(wave[i], inputs[i].identity.size));
      inputs = inputs.subspan(count);
    }
    SKEP_TRY(WriteBatches());
    tail_.postscript.SetInteger(kPostscriptCompression, std::to_underlying(tail_.codec));
    tail_.postscript.SetInteger(kPostscriptChunkSize, chunk_bytes_);
    return joiner_.Finish();
  }

 private:
  Result<void> Load(const MergeInput& input, Loaded& loaded) const {
    SKEP_ASSIGN(loaded.input, store_.OpenListed(input.path, input.identity));
    SKEP_ASSIGN(SourceFile file, ReadSourceFile(*loaded.input, input.path, Statistics::kRead));
    loaded.file = std::make_shared<SourceFile>(std::move(file));
    loaded.group = GroupOf(*loaded.file, settings_);
    if (loaded.input->size() > kSmallFileBytes) return {};
    for (const StripeEntry& entry : loaded.file->stripes) {
      SKEP_ASSIGN(loaded.stripes.emplace_back(),
                  ReadSourceStripe(*loaded.input, loaded.file, entry, StripePart::kAll));
    }
    loaded.input.reset();
    return {};
  }

  Result<void> AddFile(Loaded& loaded, std::int64_t bytes) {
    const SourceFile& file = *loaded.file;
    if (group_.empty()) Begin(loaded);
    if (loaded.group != group_) {
      return Fail(ErrorCode::kConflict,
                  fmt::format("{} changed while it was being merged", file.path),
                  "run the command again");
    }
    // A chunk may be smaller than the file says, so the largest size suits all that are copied.
    chunk_bytes_ = std::max(chunk_bytes_, file.chunking.chunk_bytes);
    if (!file.statistics.empty()) joiner_.AddStatistics(file.statistics);
    for (std::size_t i = 0; i < file.stripes.size(); ++i) {
      const StripeEntry& entry = file.stripes[i];
      const bool copies = Copies(file, entry);
      SourceStripe stripe;
      if (loaded.input) {
        SKEP_ASSIGN(stripe, ReadSourceStripe(*loaded.input, loaded.file, entry,
                                             copies ? StripePart::kFooter : StripePart::kAll));
      } else {
        stripe = std::move(loaded.stripes[i]);
      }
      if (copies) {
        SKEP_TRY(WriteBatches());
        SKEP_TRY(Copy(stripe, loaded.input.get()));
      } else {
        SKEP_TRY(Hold(std::move(stripe)));
      }
      bytes -= static_cast<std::int64_t>(entry.bytes);
    }
    return watch_(bytes, 0);
  }

  void Begin(const Loaded& first) {
    group_ = first.group;
    tail_ = {settings_.codec.value_or(first.file->chunking.codec), first.file->postscript,
             first.file->footer};
  }

  bool Copies(const SourceFile& file, const StripeEntry& stripe) const {
    if (file.chunking.codec != tail_.codec) return false;
    if (settings_.method == MergeMethod::kRewrite) return stripe.bytes > budget_.stripe_bytes;
    return settings_.method == MergeMethod::kCopy || !IsTiny(stripe);
  }

  // Reads from `input` if the stripe does not have its bytes.
  Result<void> Copy(const SourceStripe& stripe, InputFile* input) {
    const StripeEntry& entry = *stripe.entry;
    joiner_.BeginStripe(entry.information, entry.statistics);
    SKEP_TRY(joiner_.Write(stripe.bytes));
    for (std::uint64_t done = stripe.bytes.size(); done < entry.bytes; done += kCopyBytes) {
      SKEP_ASSIGN(const std::string bytes,
                  ReadRange(*input, entry.offset + done, std::min(kCopyBytes, entry.bytes - done)));
      SKEP_TRY(joiner_.Write(bytes));
    }
    return Report(entry);
  }

  Result<void> Report(const StripeEntry& entry) const {
    return watch_(static_cast<std::int64_t>(entry.bytes), static_cast<std::int64_t>(entry.rows));
  }

  std::uint64_t WeightOf(const SourceStripe& stripe) const {
    const SourceFile& file = *stripe.file;
    const bool expands = tail_.codec == OrcCodec::kNone && file.chunking.codec != OrcCodec::kNone;
    const std::uint64_t groups = file.stride > 0 ? stripe.entry->rows / file.stride : 0;
    return (stripe.entry->bytes * (expands ? kUsualCompressionRatio : 1)) +
           ((groups + 1) * file.nodes.size() * kNodeBytes);
  }

  Result<void> Hold(SourceStripe stripe) {
    std::string footer = SharedFooterOf(stripe).Serialize();
    const std::uint64_t weight = WeightOf(stripe);
    if (batches_.empty() || batches_.back().footer != footer ||
        batches_.back().weight + weight > budget_.stripe_bytes ||
        batches_.back().rows + stripe.entry->rows > kFullStripeRows) {
      if (batches_.size() == budget_.stripes_at_once) SKEP_TRY(WriteBatches());
      batches_.push_back({.footer = std::move(footer)});
    }
    Batch& batch = batches_.back();
    batch.weight += weight;
    batch.rows += stripe.entry->rows;
    batch.stripes.push_back(std::move(stripe));
    return weight > budget_.stripe_bytes ? WriteBatches() : Result<void>();
  }

  bool GainsNothing(const Batch& batch) const {
    return settings_.method == MergeMethod::kAuto && batch.stripes.size() == 1 &&
           batch.stripes.front().file->chunking.codec == tail_.codec;
  }

  Result<void> WriteBatches() {
    if (batches_.empty()) return {};
    const std::vector<Batch> batches = std::exchange(batches_, {});
    std::vector<OrcStripe> rewritten(batches.size());
    SKEP_TRY(ShareWork(pool_, batches.size(), [&](std::size_t i) -> Result<void> {
      if (GainsNothing(batches[i])) return {};
      SKEP_ASSIGN(rewritten[i], RewriteStripes(batches[i].stripes, {tail_.codec, chunk_bytes_},
                                               budget_.dictionary_bytes, pool_));
      return {};
    }));
    for (std::size_t i = 0; i < batches.size(); ++i) {
      if (GainsNothing(batches[i])) {
        SKEP_TRY(Copy(batches[i].stripes.front(), nullptr));
        continue;
      }
      SKEP_TRY(AddRewritten(rewritten[i], joiner_));
      for (const SourceStripe& stripe : batches[i].stripes) SKEP_TRY(Report(*stripe.entry));
    }
    return {};
  }

  Store& store_;
  const Settings& settings_;
  ThreadPool& pool_;
  const MergeWatcher& watch_;
  Budget budget_;
  MergeTraits group_;
  std::size_t chunk_bytes_ = 0;
  OrcTail tail_;
  StripeJoiner joiner_;
  std::vector<Batch> batches_;
};

}  // namespace

MergeTraits GroupOf(const SourceFile& file, const Settings& settings) {
  ProtoMessage postscript = file.postscript;
  ProtoMessage footer = file.footer;
  const auto take = [](ProtoMessage& message, int field) {
    const std::string value = std::to_string(message.Integer(field).value_or(0));
    message.Erase(field);
    return value;
  };
  const bool is_cpp = footer.Integer(kFooterWriter) == kCppWriter;
  const auto calendar = footer.Integer(kFooterCalendar);
  MergeTraits traits = {
      {"codec", std::string(OrcExtension(settings.codec.value_or(file.chunking.codec)))},
      {"calendar", !calendar                        ? "not stated"
                   : calendar == kProlepticCalendar ? "Gregorian"
                                                    : "hybrid"},
      {"index stride", take(footer, kFooterStride)},
      {"writer's id", take(footer, kFooterWriter)},
      {"writer's revision", take(postscript, kPostscriptWriterVersion)},
      {"writer's version",
       ClassOfOrcSoftware(is_cpp, footer.Bytes(kFooterSoftwareVersion).value_or(""))},
      {"format version", '\0' + postscript.Serialize()}};
  for (const ProtoMessage& item : footer.Children(kFooterUserMetadata)) {
    const std::string key = item.Bytes(kUserMetadataName).value_or("");
    // In ORC the footer names the calendar itself.
    if (key != kSparkVersionKey)
      traits["footer key " + key] += item.Bytes(kUserMetadataValue).value_or("");
  }
  for (const int field : {kFooterUserMetadata, kFooterCalendar, kFooterSoftwareVersion})
    footer.Erase(field);
  traits["schema"] = '\0' + footer.Serialize();
  return traits;
}

bool IsTiny(const StripeEntry& stripe) {
  return stripe.bytes < kTinyStripeBytes && stripe.rows < kTinyStripeRows;
}

Result<std::int64_t> MergeFiles(Store& store, const Settings& settings,
                                std::span<const MergeInput> inputs, ByteSink& output,
                                ThreadPool& pool, const MergeWatcher& watch) {
  return Catching(kFailure,
                  [&] { return MergeJob(store, settings, output, pool, watch).Run(inputs); });
}

}  // namespace skep::orc_merge
