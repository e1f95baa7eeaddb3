#include "skep/merge/sort/merger.h"

#include <mutex>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/merge/borrowed_file.h"
#include "skep/schema/buckets.h"

namespace skep {
namespace {

using sorting::RowBlock;

constexpr std::string_view kSortFailure = "cannot sort rows";

class SortingMerger final : public FormatMerger {
 public:
  SortingMerger(Store& store, std::unique_ptr<FormatMerger> plain,
                std::unique_ptr<sorting::RowFormat> rows, std::int64_t memory_bytes)
      : store_(store),
        plain_(std::move(plain)),
        format_(std::move(rows)),
        memory_bytes_(std::max(memory_bytes, kMiB)) {}

  Result<FileSurvey> Survey(const MergeInput& file) const override {
    SKEP_ASSIGN(FileSurvey survey, plain_->Survey(file));
    SKEP_TRY(Catching(kSortFailure, [&] { return format_->Admit(file, survey.group); }));
    return survey;
  }

  Result<std::int64_t> Merge(std::span<const MergeInput> inputs, ByteSink& output, ThreadPool& pool,
                             const MergeWatcher& watch) const override {
    return Catching(kSortFailure, [&]() -> Result<std::int64_t> {
      SKEP_ASSIGN(auto first, store_.Open(inputs.front().path));
      SKEP_ASSIGN(const auto group, format_->Begin(*first, inputs.front().path));
      first.reset();
      sorting::RowSorter sorter(memory_bytes_ / 2, pool);
      SKEP_TRY(ReadAll(inputs, *group, sorter, pool, watch));
      SKEP_TRY(group->Write({sorter, output, pool, watch, memory_bytes_ / 2}));
      return sorter.rows();
    });
  }

  Result<std::int64_t> CountRows(std::unique_ptr<InputFile> file, const std::string& name,
                                 ThreadPool& pool) const override {
    return plain_->CountRows(std::move(file), name, pool);
  }

  Result<Digest> ReadDigest(std::unique_ptr<InputFile> file,
                            const std::string& name) const override {
    SKEP_ASSIGN(const Digest in_order,
                plain_->ReadDigest(std::make_unique<BorrowedFile>(*file), name));
    return Catching(kSortFailure, [&]() -> Result<Digest> {
      Digest digest{.rows = in_order.rows};
      SKEP_ASSIGN(const auto group, format_->Begin(*file, name));
      SKEP_TRY(group->Read(std::move(file), name, [&](const RowBlock& block) -> Result<void> {
        block.ForEach([&](sorting::Row row) { digest.AddUnordered(row.body()); });
        return {};
      }));
      return digest;
    });
  }

 private:
  Result<void> ReadAll(std::span<const MergeInput> inputs, sorting::GroupRows& group,
                       sorting::RowSorter& sorter, ThreadPool& pool,
                       const MergeWatcher& watch) const {
    std::mutex mutex;
    const auto report = [&](std::int64_t bytes, std::int64_t rows) {
      const std::scoped_lock lock(mutex);
      return watch(bytes, rows);
    };
    const auto read = [&](std::size_t i) {
      return Catching(kSortFailure, [&]() -> Result<void> {
        SKEP_ASSIGN(auto file, store_.OpenListed(inputs[i].path, inputs[i].identity));
        std::uint64_t number = i << 32;
        SKEP_TRY(group.Read(std::move(file), inputs[i].path, [&](RowBlock block) -> Result<void> {
          SKEP_TRY(report(0, block.rows));
          return sorter.Add(number++, std::move(block));
        }));
        return report(inputs[i].identity.size, 0);
      });
    };
    // A reader holds a small file, or some pages of each column or a stripe of a large one.
    const std::int64_t largest =
        std::ranges::max(inputs | std::views::transform(
                                      [](const MergeInput& input) { return input.identity.size; }));
    const std::int64_t each_bytes = kMiB + (4 * std::min(largest, 64 * kMiB));
    const bool waits = pool.threads() > 0 && !inputs.front().path.starts_with('/');
    const int wanted = std::max(waits ? store_.concurrency() : pool.threads(), 1);
    return ParallelFor(
        inputs.size(),
        static_cast<int>(std::clamp<std::int64_t>(memory_bytes_ / 3 / each_bytes, 1, wanted)),
        read);
  }

  Store& store_;
  const std::unique_ptr<FormatMerger> plain_;
  const std::unique_ptr<sorting::RowFormat> format_;
  const std::int64_t memory_bytes_;
};

Result<void> CheckSortColumn(const TableDefinition& table, const std::string& name) {
  const auto is_it = [&](const Field& field) { return EqualsIgnoreCase(field.name, name); };
  const auto refuse = [&](std::string_view why, std::string hint) {
    return Fail(ErrorCode::kUsage, fmt::format("cannot sort by {}: {}", Quote(name), why),
                std::move(hint));
  };
  if (std::ranges::any_of(table.partition_keys, is_it))
    return refuse("it is a partition key", "leave it out; each file has one value of it");
  if (table.columns.empty()) return {};
  const auto column = std::ranges::find_if(table.columns, is_it);
  if (column != table.columns.end())
    return IsNested(column->type) ? refuse("its type is nested", "") : Result<void>();
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Field& each : table.columns) names.push_back(each.name);
  return refuse("the table has no such column", DidYouMean(name, names));
}

}  // namespace

Result<RowOrder> ChooseRowOrder(const TableDefinition& table, const MergeOptions& options) {
  const RowOrder promised = Bucketing::Of(table).order;
  const RowOrder& order = options.order.empty() ? promised : options.order;
  if (std::ranges::mismatch(promised, order).in1 != promised.end()) {
    return Fail(ErrorCode::kUsage, "the table's buckets are SORTED BY " + ToString(promised),
                "begin --sort-by with that, or leave it out");
  }
  if (!order.empty() && options.method == MergeMethod::kCopy) {
    return Fail(ErrorCode::kUsage, "--method copy cannot sort rows by " + ToString(order),
                "leave out --method");
  }
  for (const SortColumn& column : order) SKEP_TRY(CheckSortColumn(table, column.name));
  return order;
}

std::unique_ptr<FormatMerger> MakeSortingMerger(Store& store, std::unique_ptr<FormatMerger> plain,
                                                std::unique_ptr<sorting::RowFormat> rows,
                                                std::int64_t memory_bytes) {
  return std::make_unique<SortingMerger>(store, std::move(plain), std::move(rows), memory_bytes);
}

}  // namespace skep
