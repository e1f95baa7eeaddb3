#include "skep/write/table_writer.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <future>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <arrow/memory_pool.h>
#include <ranges>
#include "skep/base/shared_work.h"
#include "skep/base/text.h"
#include "skep/base/units.h"
#include "skep/format/file_encoder.h"
#include "skep/write/backlog.h"
#include "skep/write/encoding_queue.h"
#include "skep/write/file_targets.h"
#include "skep/write/rejects.h"
#include "skep/write/split_chunk.h"

// Chunks are decoded on the pool. The caller's thread takes the results in the order of the input
// and adds them to each partition's Backlog. From there they go to the EncodingQueue, a row group's
// worth at a time; by way of the SpillFile, if memory runs short first.
namespace skep {
namespace {

constexpr std::int64_t kMostPartitions = 100'000;
constexpr int kMostStreamingFiles = 32;
constexpr int kMostClosingFiles = 32;
constexpr std::int64_t kFloodOfRejects = 100'000;
constexpr std::int64_t kRoomyMemory = 256 * kMiB;
constexpr std::string_view kFailure = "cannot write rows";

// How the memory is shared out. What is left over is for encoded blocks and the allocator's slack.
struct Budget {
  explicit Budget(std::int64_t memory)
      : chunks(memory / 16),
        decoding(memory / 8),
        large_chunk(std::max(memory / 64, 4 * kMiB)),
        held(memory * 2 / 5),
        encoding(memory / 4),
        portion(std::clamp(memory / 10, 64 * kKiB, 64 * kMiB)),
        largest_portion(portion * 5 / 4),
        smallest_portion(std::min(portion, 8 * kMiB)),
        spilled_batch(std::min(portion / 8, 2 * kMiB)) {}

  std::int64_t chunks;       // Input that waits to be decoded.
  std::int64_t decoding;     // What those chunks will become. Part of `held`.
  std::int64_t large_chunk;  // It has a long record, for which no other stage may be at work.
  std::int64_t held;         // Decoded rows.
  std::int64_t encoding;     // Portions in the queue, which may have been read back from the spill.
  std::int64_t portion;
  std::int64_t largest_portion;   // The slack keeps a partition's last portion from being tiny.
  std::int64_t smallest_portion;  // With fewer rows than this, spilling beats encoding them early.
  std::int64_t spilled_batch;
};

class PipelinedWriter final : public TableWriter {
 public:
  PipelinedWriter(WriterOptions options, std::unique_ptr<FormatEncoder> format, Staging& staging,
                  ThreadPool& pool)
      : options_(std::move(options)),
        budget_(options_.memory_bytes),
        pool_(pool),
        targets_(options_, std::move(format), staging),
        columns_(ArrowSchema(options_.table.columns)),
        spill_(columns_),
        rejects_(staging),
        queue_(spill_, pool, budget_.encoding) {
    written_.absent_columns = options_.watched_columns;
  }

  ~PipelinedWriter() override {
    abandoned_ = true;
    for (const Decoding& decoding : decoding_) decoding.result.wait();
  }

  Result<void> Add(std::unique_ptr<RowChunk> chunk) override {
    return Attempt([&]() -> Result<void> {
      if (chunk->bytes() > budget_.large_chunk) return AddAlone(std::move(chunk));
      StartDecoding(std::move(chunk));
      while (!decoding_.empty() && (decoding_.front().done() || TooManyChunks())) {
        SKEP_TRY(AbsorbOldest());
      }
      return queue_.Poll();
    });
  }

  Result<void> Poll() override {
    SKEP_TRY(outcome_);
    for (const Decoding& decoding : decoding_) {
      if (!decoding.done()) break;
      if (const auto& split = decoding.result.get(); !split) return Failure(split.error());
    }
    return queue_.Poll();
  }

  Result<WrittenRows> Finish() override {
    SKEP_TRY(Attempt([&]() -> Result<void> {
      while (!decoding_.empty()) SKEP_TRY(AbsorbOldest());
      SKEP_ASSIGN(written_.reject_files, rejects_.Close());
      SKEP_TRY(CloseAll());
      return options_.timezone.CheckUses();
    }));
    written_.rejects = rejects_.count();
    return written_;
  }

 private:
  struct Decoding {
    std::shared_future<Result<SplitChunk>> result;
    std::int64_t bytes = 0;

    bool done() const {
      return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }
  };

  struct Partition {
    std::string path;
    const FileTarget* target;
    Backlog backlog;
    std::unique_ptr<EncodingQueue::Lane> lane;  // Null while it has no file.
  };

  // Runs `work` unless something has failed before, and remembers its failure.
  template <typename Work>
  Result<void> Attempt(const Work& work) {
    if (outcome_) outcome_ = Catching(kFailure, work);
    return outcome_;
  }

  Result<void> AddAlone(std::unique_ptr<RowChunk> chunk) {
    SKEP_TRY(AwaitIdle());
    StartDecoding(std::move(chunk));
    decoding_.front().result.wait();
    arrow::default_memory_pool()->ReleaseUnused();
    return AwaitIdle();
  }

  // The allocator would keep what each stage has freed, beside what the next one takes.
  Result<void> AwaitIdle() {
    while (!decoding_.empty()) SKEP_TRY(AbsorbOldest());
    while (queue_.AwaitProgress()) {
    }
    arrow::default_memory_pool()->ReleaseUnused();
    return queue_.Poll();
  }

  void StartDecoding(std::unique_ptr<RowChunk> chunk) {
    std::promise<Result<SplitChunk>> promise;
    decoding_.push_back({.result = promise.get_future().share(), .bytes = chunk->bytes()});
    decoding_bytes_ += decoding_.back().bytes;
    pool_.Submit([this, chunk = std::move(chunk), promise = std::move(promise)]() mutable {
      auto split = Catching(kFailure, [&]() -> Result<SplitChunk> {
        if (abandoned_) return SplitChunk();
        const auto decode = [&](RowChunk& rows) {
          return DecodeAndSplit(rows, options_, columns_, targets_, meter_);
        };
        return options_.most_reject_rate ? SplitGoodRecords(*chunk, decode) : decode(*chunk);
      });
      chunk.reset();  // What it points to may be gone once the writer is.
      promise.set_value(std::move(split));
    });
  }

  bool TooManyChunks() const {
    const std::int64_t count = std::ssize(decoding_);
    return count > (2 * pool_.threads()) + 2 ||
           (count > 1 &&
            (decoding_bytes_ > budget_.chunks || count * last_decoded_bytes_ > budget_.decoding));
  }

  Result<void> AbsorbOldest() {
    const auto& split = decoding_.front().result.get();
    // First, since a record may seem bad only for want of the zone.
    SKEP_TRY(options_.timezone.CheckUses());
    if (!split) return Failure(split.error());
    last_decoded_bytes_ = split->pieces.empty() ? 0 : MemoryOf(*split->pieces.front().rows.batch);
    written_.rows += split->rows;
    written_.uneven.Merge(split->uneven);
    MergeUnknownFields(split->unknown_fields, written_.unknown_fields);
    for (const std::string& column : split->found_columns)
      std::erase(written_.absent_columns, column);
    written_.event_times.Merge(split->event_times);
    SKEP_TRY(rejects_.Add(split->rejects));
    if (options_.most_reject_rate && rejects_.count().records > kFloodOfRejects)
      SKEP_TRY(
          CheckRejectRate(rejects_.count(), written_.good_records(), *options_.most_reject_rate));
    for (const auto& [path, rows] : split->pieces) {
      SKEP_ASSIGN(Partition* const partition, Find(path));
      Backlog& backlog = partition->backlog;
      SKEP_TRY(backlog.Add(rows, split->bytes, meter_));
      if (backlog.bytes() > budget_.largest_portion && TryToStream(*partition)) {
        const std::int64_t full = (backlog.bytes() - (budget_.portion / 4)) / budget_.portion;
        SKEP_TRY(Submit(*partition, backlog.Take(spill_, full, budget_.portion), false));
      }
    }
    decoding_bytes_ -= decoding_.front().bytes;
    decoding_.pop_front();
    ReleaseIfDue();
    return meter_.bytes() > budget_.held ? FreeMemory() : Result<void>();
  }

  Result<Partition*> Find(const std::string& path) {
    if (const auto found = by_path_.find(path); found != by_path_.end()) return found->second;
    if (std::ssize(partitions_) == kMostPartitions) {
      return Fail(ErrorCode::kRefused,
                  fmt::format("the input has more than {}, the most for one commit; one is {}",
                              Count(kMostPartitions, "partition"), Quote(path)),
                  "partition by a key with fewer values, or write the input in several parts");
    }
    SKEP_ASSIGN(const FileTarget* const target, targets_.Of(path));
    Partition& partition = partitions_.emplace_back(path, target);
    by_path_.emplace(partition.path, &partition);
    return &partition;
  }

  // Whether `partition` may be written before Finish, which keeps a file open until then.
  bool TryToStream(Partition& partition) {
    if (!partition.lane && streaming_ < kMostStreamingFiles) {
      partition.lane = std::make_unique<EncodingQueue::Lane>(*partition.target, partition.path);
      ++streaming_;
    }
    return partition.lane != nullptr;
  }

  Result<void> Submit(Partition& partition, Result<std::vector<Portion>> taken, bool last) {
    if (!taken) return Failure(taken.error());
    for (Portion& portion : *taken) {
      const bool is_last = last && &portion == &taken->back();
      SKEP_TRY(queue_.Submit(*partition.lane, std::move(portion), is_last));
    }
    return {};
  }

  // Whether waiting for the queue brought the rows in memory down to `bytes`.
  bool DrainTo(std::int64_t bytes) {
    while (meter_.bytes() > bytes && queue_.AwaitProgress()) {
    }
    return meter_.bytes() <= bytes;
  }

  // Partitions share batches, so only emptying every backlog is sure to free anything.
  Result<void> FreeMemory() {
    if (DrainTo(budget_.held)) return {};
    std::vector<Backlog*> small;
    for (Partition& partition : partitions_) {
      Backlog& backlog = partition.backlog;
      if (backlog.held_bytes() >= budget_.smallest_portion && TryToStream(partition)) {
        SKEP_TRY(Submit(partition, backlog.TakeAll(spill_, budget_.largest_portion), false));
      } else if (backlog.held_bytes() > 0) {
        small.push_back(&backlog);
      }
    }
    if (DrainTo(budget_.held / 2)) return {};
    SKEP_TRY(queue_.Poll());
    return ShareWork(pool_, small.size(), [&](std::size_t i) {
      return Catching(kFailure, [&] { return small[i]->Spill(spill_, budget_.spilled_batch); });
    });
  }

  // The allocator keeps freed memory for a second, which a small budget has no room for.
  void ReleaseIfDue() {
    decoded_since_release_ += last_decoded_bytes_;
    if (options_.memory_bytes >= kRoomyMemory || decoded_since_release_ < budget_.encoding) return;
    decoded_since_release_ = 0;
    arrow::default_memory_pool()->ReleaseUnused();
  }

  // The threads here only wait, for the pool and then for the storage.
  Result<void> CloseAll() {
    const int threads = std::min(std::max(targets_.usual().staging.concurrency(), pool_.threads()),
                                 kMostClosingFiles);
    std::vector<std::vector<StagedFile>> closed(partitions_.size());
    SKEP_TRY(ParallelFor(partitions_.size(), threads, [&](std::size_t i) {
      return Catching(kFailure, [&]() -> Result<void> {
        Partition& partition = partitions_[i];
        if (!partition.lane) {
          partition.lane = std::make_unique<EncodingQueue::Lane>(*partition.target, partition.path);
        }
        SKEP_TRY(
            Submit(partition, partition.backlog.TakeAll(spill_, budget_.largest_portion), true));
        SKEP_ASSIGN(closed[i], queue_.Close(*partition.lane));
        partition.lane.reset();
        return {};
      });
    }));
    std::int64_t closed_rows = 0;
    for (StagedFile& file : closed | std::views::join) {
      closed_rows += file.rows;
      written_.files.push_back(std::move(file));
    }
    if (closed_rows == written_.rows) return {};
    return Fail(
        ErrorCode::kRefused,
        fmt::format("read {} but wrote {}", Count(written_.rows, "row"), Count(closed_rows, "row")),
        "this is a bug in skep; please report it");
  }

  const WriterOptions options_;
  const Budget budget_;
  ThreadPool& pool_;
  FileTargets targets_;
  MemoryMeter meter_;
  std::shared_ptr<arrow::Schema> columns_;
  SpillFile spill_;
  RejectFile rejects_;

  std::atomic<bool> abandoned_ = false;
  std::deque<Decoding> decoding_;  // In the order of the input.
  std::int64_t decoding_bytes_ = 0;
  // A guess at what the next chunks will become. The first may be as large as any.
  std::int64_t last_decoded_bytes_ = 8 * kMiB;
  std::int64_t decoded_since_release_ = 0;
  std::deque<Partition> partitions_;  // In the order of their first rows.
  std::unordered_map<std::string_view, Partition*> by_path_;
  int streaming_ = 0;
  WrittenRows written_;
  Result<void> outcome_;

  EncodingQueue queue_;  // Last, so that its tasks end before what they use is destroyed.
};

}  // namespace

void WriterOptions::Watch(const std::string& column) {
  if (!std::ranges::contains(watched_columns, column)) watched_columns.push_back(column);
}

Result<void> WrittenRows::CheckNoneAbsent() const {
  if (absent_columns.empty() || !has_records()) return {};
  return Fail(ErrorCode::kBadInput, "no record has a field for " + Quote(absent_columns.front()),
              "check its name, or its path, in which letter case counts; pass "
              "--allow-missing-columns if NULL is meant");
}

void EventTimes::Merge(const EventTimes& other) {
  const auto raise = [](auto& into, const auto& from) {
    for (const auto& [key, time] : from) {
      Time& known = into.try_emplace(key, time).first->second;
      known = std::max(known, time);
    }
  };
  raise(ends, other.ends);
  for (const auto& [topic, times] : other.latest) raise(latest[topic], times);
}

Result<std::unique_ptr<TableWriter>> TableWriter::Open(WriterOptions options, Staging& staging,
                                                       ThreadPool& pool) {
  if (options.target_bytes <= 0 || options.memory_bytes <= 0) {
    return Fail(ErrorCode::kUsage, "the target size and the memory budget must be above zero");
  }
  SKEP_ASSIGN(auto format,
              FormatEncoder::Make(options.table, {.codec = options.codec,
                                                  .timezone = options.timezone,
                                                  .conventions = options.conventions}));
  return std::make_unique<PipelinedWriter>(std::move(options), std::move(format), staging, pool);
}

}  // namespace skep
