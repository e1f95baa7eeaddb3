#include "skep/merge/sort/row_sorter.h"

#include <algorithm>
#include <utility>

namespace skep::sorting {
namespace {

constexpr std::size_t kNumberBytes = sizeof(std::uint64_t);
constexpr std::size_t kRowsFetchedAhead = 16;

}  // namespace

// Reads a run back. There each row follows the number of its block.
class RowSorter::Run {
 public:
  Run(const Spool& spool, std::int64_t begin, std::int64_t end)
      : spool_(spool), position_(begin), end_(end) {}

  static bool ComesLater(const std::unique_ptr<Run>& a, const std::unique_ptr<Run>& b) {
    const int order = a->key_.compare(b->key_);
    return order != 0 ? order > 0 : a->number() > b->number();
  }

  Row row() const { return {&buffer_[at_ + kNumberBytes]}; }

  // To the first row, or the next. False at the end.
  Result<bool> Advance(std::size_t buffer_bytes) {
    if (!buffer_.empty()) at_ += kNumberBytes + row().whole().size();
    if (at_ == buffer_.size() && position_ == end_) return false;
    SKEP_TRY(Fill(kNumberBytes + sizeof(Row::Sizes), buffer_bytes));
    SKEP_TRY(Fill(kNumberBytes + row().whole().size(), buffer_bytes));
    key_ = row().key();
    return true;
  }

 private:
  std::uint64_t number() const { return short_bytes::Load<std::uint64_t>(&buffer_[at_]); }

  Result<void> Fill(std::size_t needed, std::size_t buffer_bytes) {
    if (buffer_.size() - at_ >= needed) return {};
    buffer_.erase(0, std::exchange(at_, 0));
    const std::size_t kept = buffer_.size();
    const auto more =
        std::min<std::int64_t>(std::max(needed, buffer_bytes) - kept, end_ - position_);
    Check(kept + more >= needed, "a run ends with a row");
    buffer_.resize(kept + more);
    return spool_.ReadAt(std::exchange(position_, position_ + more),
                         std::span(buffer_).subspan(kept));
  }

  const Spool& spool_;
  std::int64_t position_;
  std::int64_t end_;
  std::string buffer_;
  std::size_t at_ = 0;
  std::string_view key_;
};

RowSorter::RowSorter(std::int64_t memory_bytes, ThreadPool& pool)
    : memory_bytes_(memory_bytes), pool_(pool) {}

RowSorter::~RowSorter() = default;

Result<void> RowSorter::Add(std::uint64_t number, RowBlock block) {
  if (block.rows == 0) return {};
  if (block.bytes.capacity() > block.bytes.size() + (block.bytes.size() / 8))
    block.bytes.shrink_to_fit();
  const std::int64_t bytes =
      static_cast<std::int64_t>(block.bytes.capacity() + (block.rows * sizeof(RowPlace)));
  // Other readers wait while a run is written, which keeps them within the memory.
  const std::scoped_lock lock(mutex_);
  if (held_bytes_ + bytes > memory_bytes_) SKEP_TRY(Spill());
  held_bytes_ += bytes;
  rows_ += block.rows;
  held_.emplace(number, std::move(block));
  return {};
}

Result<void> RowSorter::SortHeld() {
  for (auto& [number, block] : std::exchange(held_, {})) {
    numbers_.push_back(number);
    blocks_.push_back(std::move(block));
  }
  SKEP_ASSIGN(order_, SortBlocks(blocks_, pool_));
  return {};
}

Result<void> RowSorter::Spill() {
  if (held_.empty()) return {};
  if (!spool_) {
    SKEP_ASSIGN(spool_, Spool::Make());
  }
  SKEP_TRY(SortHeld());
  const std::int64_t begin = spool_->size();
  std::string bytes;
  for (std::size_t i = 0; i < order_.size(); ++i) {
    __builtin_prefetch(
        order_[std::min(i + kRowsFetchedAhead, order_.size() - 1)].In(blocks_).start);
    AppendValue(numbers_[order_[i].block()], bytes);
    bytes += order_[i].In(blocks_).whole();
    if (bytes.size() < kBlockBytes && i + 1 < order_.size()) continue;
    SKEP_TRY(spool_->Append(bytes));
    bytes.clear();
  }
  runs_.push_back(std::make_unique<Run>(*spool_, begin, spool_->size()));
  blocks_.clear();
  numbers_.clear();
  order_ = std::vector<RowPlace>();
  held_bytes_ = 0;
  return {};
}

Result<void> RowSorter::Finish() {
  if (runs_.empty()) return SortHeld();
  SKEP_TRY(Spill());
  for (const auto& run : runs_) SKEP_TRY(run->Advance(0));
  std::ranges::make_heap(runs_, Run::ComesLater);
  return {};
}

Result<SortedRows> RowSorter::Next(std::int64_t most_rows, std::int64_t most_bytes) {
  if (!std::exchange(is_finished_, true)) SKEP_TRY(Finish());
  if (spool_) return NextOfRuns(most_rows, most_bytes);
  SortedRows sorted;
  const std::int64_t left = rows_ - taken_;
  if (left == 0) return sorted;
  const std::int64_t most =
      std::clamp<std::int64_t>(most_bytes / (held_bytes_ / rows_), 1, most_rows);
  // In equal parts, so that the last is not tiny.
  const std::int64_t count = left / ((left + most - 1) / most);
  sorted.rows.reserve(count);
  for (const RowPlace& place : std::span(order_).subspan(taken_, count))
    sorted.rows.push_back(place.In(blocks_));
  taken_ += count;
  return sorted;
}

Result<SortedRows> RowSorter::NextOfRuns(std::int64_t most_rows, std::int64_t most_bytes) {
  SortedRows sorted;
  if (runs_.empty()) return sorted;
  const auto buffer_bytes = static_cast<std::size_t>(
      std::clamp<std::int64_t>(memory_bytes_ / 2 / std::ssize(runs_), 4 * kKiB, kBlockBytes));
  for (; !runs_.empty() && most_rows > 0 && most_bytes > 0; --most_rows) {
    std::ranges::pop_heap(runs_, Run::ComesLater);
    const std::string_view body = runs_.back()->row().body();
    if (sorted.own.empty() || sorted.own.back().bytes.size() + body.size() > kBlockBytes)
      sorted.own.emplace_back().bytes.reserve(kBlockBytes + sizeof(Row::Sizes));
    sorted.own.back().Add({}, body);
    most_bytes -= static_cast<std::int64_t>(body.size() + sizeof(Row::Sizes) + sizeof(Row));
    SKEP_ASSIGN(const bool has_more, runs_.back()->Advance(buffer_bytes));
    if (has_more) {
      std::ranges::push_heap(runs_, Run::ComesLater);
    } else {
      runs_.pop_back();
    }
  }
  for (const RowBlock& block : sorted.own)
    block.ForEach([&](Row row) { sorted.rows.push_back(row); });
  return sorted;
}

}  // namespace skep::sorting
