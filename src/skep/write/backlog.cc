#include "skep/write/backlog.h"

#include <limits>
#include <span>
#include <utility>

#include "skep/base/units.h"

namespace skep {
namespace {

// Arrow's objects for a batch weigh several KiB, however few its rows.
constexpr std::int64_t kTinyBatchBytes = 32 * kKiB;
constexpr int kTinyBatchesToJoin = 128;
constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max();

}  // namespace

Result<void> Backlog::Add(RowSlice rows, std::int64_t batch_bytes, const MemoryMeter& meter) {
  held_bytes_ += rows.bytes;
  held_.push_back(std::move(rows));
  tiny_at_end_ = batch_bytes < kTinyBatchBytes ? tiny_at_end_ + 1 : 0;
  if (tiny_at_end_ < kTinyBatchesToJoin) return {};

  const auto tiny = std::span(held_).last(std::exchange(tiny_at_end_, 0));
  SKEP_ASSIGN(auto joined, Concatenate(tiny));
  held_bytes_ -= TotalBytes(tiny);
  held_.resize(held_.size() - tiny.size());
  held_.push_back(meter.Hold(std::move(joined)));
  held_bytes_ += held_.back().bytes;
  return {};
}

Result<void> Backlog::Spill(SpillFile& file, std::int64_t batch_bytes) {
  const std::vector<RowSlice> rows = std::exchange(held_, {});
  held_bytes_ = 0;
  tiny_at_end_ = 0;
  for (SliceCursor cursor(rows); !cursor.done();) {
    SKEP_TRY(file.Write(cursor.Next(batch_bytes), spilled_));
  }
  return {};
}

Result<std::vector<Portion>> Backlog::Take(const SpillFile& file, std::int64_t count,
                                           std::int64_t bytes) {
  SKEP_ASSIGN(const std::vector<SpilledBatch> spilled, file.List(spilled_));
  auto next_spilled = spilled.begin();
  SliceCursor cursor(held_);
  std::vector<Portion> portions;
  while (std::ssize(portions) < count && (next_spilled != spilled.end() || !cursor.done())) {
    Portion& portion = portions.emplace_back();
    for (; next_spilled != spilled.end() && portion.bytes < bytes; ++next_spilled) {
      portion.spilled.push_back(*next_spilled);
      portion.bytes += next_spilled->bytes;
    }
    spilled_.batches -= std::ssize(portion.spilled);
    spilled_.bytes -= portion.bytes;
    if (portion.bytes < bytes) portion.held = cursor.Next(bytes - portion.bytes);
    portion.bytes += TotalBytes(portion.held);
  }
  held_ = cursor.Next(kAll);
  held_bytes_ = TotalBytes(held_);
  tiny_at_end_ = 0;
  return portions;
}

Result<std::vector<Portion>> Backlog::TakeAll(const SpillFile& file, std::int64_t bytes) {
  const std::int64_t count = (this->bytes() / bytes) + 1;
  return Take(file, kAll, (this->bytes() / count) + 1);
}

}  // namespace skep
