#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "skep/merge/merger.h"
#include "skep/merge/ordered_tasks.h"
#include "skep/merge/sort/row_sorter.h"

// What a file format supplies so that the rows of its files can be sorted. As in any merge, values
// stay as they are stored. Errors are as in FormatMerger, but these may throw.
namespace skep::sorting {

using BlockSink = std::function<Result<void>(RowBlock)>;

// Where one merge's sorted rows come from and go to.
struct SortedOutput {
  // Cuts the rows into parts, has `encode` turn each into a Result on some thread, and gives those
  // to `write` in order.
  template <typename Encode, typename Write>
  Result<void> InParts(std::int64_t most_rows, std::int64_t most_bytes, const Encode& encode,
                       const Write& write) const {
    most_bytes = std::min(most_bytes, memory_bytes / 4);
    const auto most_tasks =
        std::clamp<std::size_t>(memory_bytes / 2 / most_bytes, 1, pool.threads() + 1);
    OrderedTasks<typename std::invoke_result_t<Encode, std::span<const Row>>::value_type> tasks(
        pool);
    for (bool has_more = true; has_more || tasks.size() > 0;) {
      if (has_more && tasks.size() < most_tasks) {
        SKEP_ASSIGN(SortedRows part, sorter.Next(most_rows, most_bytes));
        has_more = !part.rows.empty();
        if (!has_more) continue;
        tasks.Add([&encode, part = std::make_shared<SortedRows>(std::move(part))] {
          const SortedRows own = std::move(*part);
          return encode(own.rows);
        });
        continue;
      }
      SKEP_ASSIGN(auto encoded, tasks.TakeFirst());
      SKEP_TRY(write(std::move(encoded)));
      SKEP_TRY(watch(0, 0));
    }
    return {};
  }

  RowSorter& sorter;
  ByteSink& file;
  ThreadPool& pool;
  const MergeWatcher& watch;
  std::int64_t memory_bytes;  // Besides the sorter's.
};

// The rows of files of one group.
class GroupRows {
 public:
  virtual ~GroupRows() = default;

  // From any thread. Rows have equal bodies only if they have equal values.
  virtual Result<void> Read(std::unique_ptr<InputFile> file, const std::string& name,
                            const BlockSink& sink) = 0;
  // Once, after all files have been read. Does not close the file.
  virtual Result<void> Write(const SortedOutput& output) = 0;
};

// Safe to call from any thread.
class RowFormat {
 public:
  virtual ~RowFormat() = default;

  // Fails with kRefused if the file's rows cannot be sorted. Adds what else it must share with
  // others.
  virtual Result<void> Admit(const MergeInput& file, MergeTraits& traits) const = 0;
  // For the group of that file.
  virtual Result<std::unique_ptr<GroupRows>> Begin(InputFile& file,
                                                   const std::string& name) const = 0;
};

struct KeyColumn {
  std::size_t index = 0;  // Among the file's columns.
  bool descending = false;
  // Whether the table has it as text or BINARY. Stored otherwise, it would sort in another order.
  std::optional<bool> is_bytes;
};

// Where a file whose columns have these names has those of `order`. One that the table gained after
// the file was written is left out. Fails with kRefused if that is not certain.
Result<std::vector<KeyColumn>> FindKeyColumns(std::span<const std::string> stored,
                                              const TableDefinition& table, const RowOrder& order,
                                              const std::string& path);

Failure CannotSortBy(std::string_view column, const std::string& path);

}  // namespace skep::sorting
