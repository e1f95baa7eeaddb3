#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "skep/merge/sort/block_sort.h"
#include "skep/storage/remote/spool.h"

namespace skep::sorting {

// Some rows in order, whose keys may be gone. They last as long as this and their sorter do.
struct SortedRows {
  std::vector<Row> rows;
  std::vector<RowBlock> own;
};

// Sorts any number of rows. Those for which `memory_bytes` has no room wait, in sorted runs, in a
// file under TMPDIR that has no name.
class RowSorter {
 public:
  RowSorter(std::int64_t memory_bytes, ThreadPool& pool);
  RowSorter(const RowSorter&) = delete;
  ~RowSorter();

  // From any thread. Rows with equal keys come out by the `number` of their block, which no other
  // has.
  Result<void> Add(std::uint64_t number, RowBlock block);

  // After the last Add: at least one row, unless all are out, and about so many bytes at most.
  Result<SortedRows> Next(std::int64_t most_rows, std::int64_t most_bytes);
  // All that were added.
  std::int64_t rows() const { return rows_; }

 private:
  class Run;

  Result<void> SortHeld();
  Result<void> Spill();
  Result<void> Finish();
  Result<SortedRows> NextOfRuns(std::int64_t most_rows, std::int64_t most_bytes);

  const std::int64_t memory_bytes_;
  ThreadPool& pool_;
  std::mutex mutex_;
  std::int64_t rows_ = 0;
  std::map<std::uint64_t, RowBlock> held_;
  std::int64_t held_bytes_ = 0;

  // What SortHeld has made of those.
  std::vector<RowBlock> blocks_;
  std::vector<std::uint64_t> numbers_;
  std::vector<RowPlace> order_;

  bool is_finished_ = false;
  std::int64_t taken_ = 0;
  std::shared_ptr<Spool> spool_;
  std::vector<std::unique_ptr<Run>> runs_;  // Once finished, a heap of those that have rows left.
};

}  // namespace skep::sorting
