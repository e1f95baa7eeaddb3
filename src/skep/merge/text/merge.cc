#include "skep/merge/text/merge.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "skep/base/units.h"
#include "skep/format/compression/blocks.h"
#include "skep/format/text/line_reader.h"
#include "skep/merge/ordered_tasks.h"
#include "skep/merge/text/excerpt.h"
#include "skep/merge/text/header.h"
#include "skep/merge/text/lines.h"

// Runs of small files are prepared in memory, each by one task, and written in order. A run that is
// too large for that is read by the writing thread, which hands out its blocks to be compressed.
namespace skep {
namespace {

constexpr std::int64_t kRunBytes = kMiB;
constexpr std::size_t kRunFiles = 64;
constexpr std::int64_t kMostHeldBytes = 4 * kMiB;  // By a prepared run.
constexpr std::int64_t kTaskBytes = 16 * kMiB;     // With its text and the codec's own memory.
// Smaller files compress much better together.
constexpr std::int64_t kWorthKeepingBytes = 64 * kKiB;
constexpr std::size_t kReadBytes = 256 * kKiB;

using Run = std::span<const MergeInput>;

class LoadedFile final : public InputFile {
 public:
  explicit LoadedFile(std::string bytes) : bytes_(std::move(bytes)) {}

  std::int64_t size() const override { return std::ssize(bytes_); }
  Result<void> ReadAt(std::int64_t offset, std::span<char> into) override {
    Check(bytes_.copy(into.data(), into.size(), offset) == into.size(),
          "a read is within the file");
    return {};
  }

 private:
  std::string bytes_;
};

struct Counts {
  std::int64_t rows = 0;
  bool starts_with_mark = false;  // The first of the rows does, even without its file's own mark.

  void Add(const LineTally& file) {
    if (rows == 0) starts_with_mark = file.has_two_marks();
    rows += file.lines();
  }
};

// Joins the text of files so that their lines stay as they are, and cuts it into blocks.
class TextJoiner {
 public:
  // Returns whether to go on.
  using Sink = std::function<Result<bool>(std::string)>;

  TextJoiner(Counts& counts, Sink sink) : counts_(counts), sink_(std::move(sink)) {}

  bool stopped() const { return stopped_; }

  Result<void> Add(ByteSource& source) {
    LineTally tally;
    for (bool first = true, ended = false; !ended && !stopped_; first = false) {
      text_.reserve(kGoodBlockBytes + kReadBytes + 1);
      SKEP_ASSIGN(const std::string_view piece, ReadMore(source, kReadBytes, text_));
      ended = piece.size() < kReadBytes;
      tally.Add(piece);
      if (first) {
        if (counts_.rows == 0) counts_.starts_with_mark = tally.has_two_marks();
        if (tally.has_mark()) text_.erase(text_.size() - piece.size(), kByteOrderMark.size());
      }
      if (std::ssize(text_) >= kGoodBlockBytes) SKEP_TRY(Flush());
    }
    End(tally);
    return {};
  }

  // For a file whose text has been added, or has gone out in another way.
  void End(const LineTally& tally) {
    if (tally.needs_line_feed()) text_ += tally.line_end();
    counts_.Add(tally);
  }

  Result<void> Flush() {
    if (text_.empty()) return {};
    SKEP_ASSIGN(const bool go_on, sink_(std::exchange(text_, {})));
    stopped_ = stopped_ || !go_on;
    return {};
  }

 private:
  Counts& counts_;
  Sink sink_;
  std::string text_;
  bool stopped_ = false;
};

struct Prepared {
  Run run;
  bool too_large = false;        // Then nothing below is set.
  std::optional<Excerpt> first;  // Of a run of one large file; goes before `blocks`.
  std::vector<CompressedBlock> blocks;
  Counts counts;
};

Run TakeRun(Run& inputs) {
  std::size_t count = 1;
  for (std::int64_t bytes = inputs[0].identity.size; count < std::min(inputs.size(), kRunFiles);
       ++count) {
    bytes += inputs[count].identity.size;
    if (bytes > kRunBytes) break;
  }
  return std::exchange(inputs, inputs.subspan(count)).first(count);
}

class TextMerge {
 public:
  TextMerge(Store& store, const TextMergeSettings& settings, ByteSink& output, ThreadPool& pool,
            const MergeWatcher& watch)
      : store_(store),
        settings_(settings),
        pool_(pool),
        watch_(watch),
        // Half of the memory is for runs, and half for the blocks of a large one.
        most_tasks_(std::clamp<std::int64_t>(settings.memory_bytes / 2 / kTaskBytes, 1,
                                             (2 * pool.threads()) + 2)),
        joiner_(copies() ? Compression::kNone : settings.compression, output) {}

  Result<std::int64_t> Merge(Run inputs) {
    if (settings_.header && !settings_.header->empty()) {
      SKEP_ASSIGN(const CompressedBlock header, Compress(*settings_.header));
      SKEP_TRY(joiner_.Append(header));
    }
    OrderedTasks<Prepared> tasks(pool_);
    while (!inputs.empty() || tasks.size() > 0) {
      while (!inputs.empty() && tasks.size() < most_tasks_) {
        tasks.Add([this, run = TakeRun(inputs)] { return Prepare(run); });
      }
      SKEP_ASSIGN(const Prepared prepared, tasks.TakeFirst());
      SKEP_ASSIGN(const std::int64_t rows,
                  prepared.too_large ? Stream(prepared.run) : Write(prepared));
      rows_ += rows;
      std::int64_t bytes = 0;
      for (const MergeInput& input : prepared.run) bytes += input.identity.size;
      SKEP_TRY(watch_(bytes, rows));
    }
    if (copies() && joiner_.bytes() == 0) {
      SKEP_ASSIGN(const CompressedBlock nothing, Compress(""));
      SKEP_TRY(joiner_.AppendAhead(nothing.bytes));
    }
    SKEP_TRY(joiner_.Finish());
    return rows_;
  }

 private:
  bool copies() const { return settings_.method == MergeMethod::kCopy; }

  Result<CompressedBlock> Compress(std::string_view text) const {
    return copies() ? CompressMember(settings_.compression, text)
                    : CompressBlock(settings_.compression, text);
  }

  bool MayKeep(const MergeInput& input) const {
    if (settings_.compression == Compression::kNone || settings_.header) return false;
    if (CompressionOfName(input.path) != settings_.compression) return false;
    return copies() ||
           (settings_.method == MergeMethod::kAuto && input.identity.size >= kWorthKeepingBytes);
  }

  Result<std::optional<Excerpt>> FindExcerpt(InputFile& file, const std::string& name) const {
    const bool deflated = settings_.compression == Compression::kGzip ||
                          settings_.compression == Compression::kDeflate;
    return deflated && !copies() ? ExcerptDeflateBlocks(file, name) : ExcerptMembers(file, name);
  }

  Result<std::unique_ptr<InputFile>> Open(const MergeInput& input) const {
    SKEP_ASSIGN(auto file, store_.OpenListed(input.path, input.identity));
    if (file->size() != input.identity.size) {
      return Fail(ErrorCode::kConflict, input.path + " changed while it was being merged");
    }
    if (file->size() > kRunBytes) return file;
    std::string bytes(file->size(), '\0');
    if (!bytes.empty()) SKEP_TRY(file->ReadAt(0, bytes));
    return std::make_unique<LoadedFile>(std::move(bytes));
  }

  Result<void> AddRows(std::unique_ptr<InputFile> file, const std::string& name,
                       TextJoiner& text) const {
    SKEP_ASSIGN(const auto rows,
                ReadRows(std::move(file), name, settings_.header ? &*settings_.header : nullptr));
    return text.Add(*rows);
  }

  // On any thread.
  Result<Prepared> Prepare(Run run) const {
    Prepared too_large{.run = run, .too_large = true};
    const bool large = run[0].identity.size > kRunBytes;
    if (large && !MayKeep(run[0])) return too_large;

    Prepared prepared{.run = run};
    std::int64_t held_bytes = 0;
    TextJoiner text(prepared.counts, [&](const std::string& plain) -> Result<bool> {
      SKEP_ASSIGN(CompressedBlock block, Compress(plain));
      held_bytes += std::ssize(block.bytes);
      prepared.blocks.push_back(std::move(block));
      return held_bytes <= kMostHeldBytes;
    });
    for (const MergeInput& input : run) {
      SKEP_ASSIGN(auto file, Open(input));
      std::optional<Excerpt> excerpt;
      if (MayKeep(input)) {
        SKEP_ASSIGN(excerpt, FindExcerpt(*file, input.path));
      }
      if (!excerpt) {
        if (!large) SKEP_TRY(AddRows(std::move(file), input.path, text));
        if (large || text.stopped()) return too_large;
      } else if (excerpt->tally.lines() > 0) {
        SKEP_TRY(text.Flush());
        CompressedBlock& block = prepared.blocks.emplace_back(excerpt->tail);
        if (large) {
          prepared.first = excerpt;
        } else {
          SKEP_ASSIGN(block.bytes, excerpt->Read(*file, excerpt->begin, kRunBytes));
          block.bytes += excerpt->tail.bytes;
        }
        text.End(excerpt->tally);
      }
    }
    SKEP_TRY(text.Flush());
    return prepared;
  }

  // Readers drop a mark at the start of the output, so a row that begins with one needs another.
  Result<void> ShieldFirstRow(const Counts& counts) {
    if (joiner_.bytes() > 0 || !counts.starts_with_mark) return {};
    SKEP_ASSIGN(const CompressedBlock mark, Compress(kByteOrderMark));
    return joiner_.Append(mark);
  }

  // These two return the number of rows.
  Result<std::int64_t> Write(const Prepared& prepared) {
    SKEP_TRY(ShieldFirstRow(prepared.counts));
    if (const auto& excerpt = prepared.first) {
      SKEP_ASSIGN(const auto file, Open(prepared.run[0]));
      for (std::int64_t offset = excerpt->begin; offset < excerpt->end; offset += kMostHeldBytes) {
        SKEP_ASSIGN(const std::string bytes, excerpt->Read(*file, offset, kMostHeldBytes));
        SKEP_TRY(joiner_.AppendAhead(bytes));
        SKEP_TRY(watch_(0, 0));
      }
    }
    for (const CompressedBlock& block : prepared.blocks) SKEP_TRY(joiner_.Append(block));
    return prepared.counts.rows;
  }

  Result<std::int64_t> Stream(Run run) {
    Counts counts;
    OrderedTasks<CompressedBlock> tasks(pool_);
    const auto write_until = [&](std::size_t tasks_left) -> Result<void> {
      while (tasks.size() > tasks_left) {
        SKEP_ASSIGN(const CompressedBlock block, tasks.TakeFirst());
        SKEP_TRY(ShieldFirstRow(counts));
        SKEP_TRY(joiner_.Append(block));
        SKEP_TRY(watch_(0, 0));
      }
      return {};
    };
    TextJoiner text(counts, [&](std::string plain) -> Result<bool> {
      SKEP_TRY(write_until(most_tasks_ - 1));
      tasks.Add([this, plain = std::move(plain)] { return Compress(plain); });
      return true;
    });
    for (const MergeInput& input : run) {
      SKEP_ASSIGN(auto file, Open(input));
      SKEP_TRY(AddRows(std::move(file), input.path, text));
    }
    SKEP_TRY(text.Flush());
    SKEP_TRY(write_until(0));
    return counts.rows;
  }

  Store& store_;
  const TextMergeSettings settings_;
  ThreadPool& pool_;
  const MergeWatcher& watch_;
  const std::size_t most_tasks_;
  BlockJoiner joiner_;
  std::int64_t rows_ = 0;
};

}  // namespace

Result<std::int64_t> MergeText(Store& store, const TextMergeSettings& settings,
                               std::span<const MergeInput> inputs, ByteSink& output,
                               ThreadPool& pool, const MergeWatcher& watch) {
  return TextMerge(store, settings, output, pool, watch).Merge(inputs);
}

}  // namespace skep
