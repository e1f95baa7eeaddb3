#include <algorithm>
#include <deque>
#include <memory_resource>
#include <mutex>
#include <ranges>
#include <utility>

#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "skep/format/parquet/dictionary_choice.h"
#include "skep/format/parquet/field_ids.h"
#include "skep/merge/parquet/cells.h"
#include "skep/merge/parquet/group_key.h"
#include "skep/merge/parquet/merger.h"
#include "skep/merge/parquet/rewriter.h"

namespace skep::parquet_merge {
namespace {

using sorting::Row;

// Rows go between columns and bodies so many at a time, which the processor's cache holds.
constexpr std::int64_t kStepRows = 1024;
constexpr std::int64_t kStepBytes = kMiB;

struct LeafKey {
  int leaf = 0;
  bool descending = false;
  CellKey add;
};

bool HoldsBytes(const parquet::ColumnDescriptor& column) {
  return (column.physical_type() == parquet::Type::BYTE_ARRAY ||
          column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY) &&
         !column.logical_type()->is_decimal() && !column.logical_type()->is_float16();
}

struct SortRules {
  TableDefinition table;
  RowOrder order;
  std::optional<ParquetCodec> codec;

  Result<std::vector<LeafKey>> FindKeys(const parquet::SchemaDescriptor& schema,
                                        const std::string& name) const {
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      if (schema.Column(leaf)->max_definition_level() > kHighestCellLevel)
        return Fail(ErrorCode::kRefused, name + " is nested too deeply to be sorted");
    }
    const parquet::schema::GroupNode& root = *schema.group_node();
    std::vector<std::string> names(root.field_count());
    for (int i = 0; i < root.field_count(); ++i) names[i] = root.field(i)->name();
    SKEP_ASSIGN(const auto columns, sorting::FindKeyColumns(names, table, order, name));
    std::vector<LeafKey> keys;
    for (const auto& [index, descending, is_bytes] : columns) {
      const int leaf = schema.ColumnIndex(*root.field(static_cast<int>(index)));
      keys.emplace_back(leaf, descending, leaf >= 0 ? MakeCellKey(*schema.Column(leaf)) : nullptr);
      if (!keys.back().add || is_bytes == !HoldsBytes(*schema.Column(leaf)))
        return sorting::CannotSortBy(names[index], name);
    }
    return keys;
  }
};

std::vector<const char*> CursorsAt(std::span<const Row> rows) {
  for (const Row& row : rows) {
    for (const int offset : {0, 64, 128, 192}) __builtin_prefetch(row.start + offset);
  }
  const auto body = [](const Row& row) { return row.body().data(); };
  return rows | std::views::transform(body) | std::ranges::to<std::vector>();
}

class ParquetGroupRows final : public sorting::GroupRows {
 public:
  explicit ParquetGroupRows(const SortRules& rules) : rules_(rules) {}

  Result<void> Begin(InputFile& file, const std::string& name) {
    SKEP_ASSIGN(Footer footer, ReadFooter(file, name));
    SKEP_ASSIGN(terms_, ReadMergeTerms(footer, file, name));
    SKEP_ASSIGN(model_, ParseWithLibrary(footer.encoded, name));
    SKEP_ASSIGN(keys_, rules_.FindKeys(*model_->schema(), name));
    fields_ = std::move(footer.fields);
    inputs_.resize(model_->num_columns());
    return {};
  }

  Result<void> Read(std::unique_ptr<InputFile> file, const std::string& name,
                    const sorting::BlockSink& sink) override {
    SKEP_ASSIGN(const auto source, Source::Open(std::move(file), name));
    SKEP_ASSIGN(const MergeTerms terms, ReadMergeTerms(source->footer(), source->file(), name));
    if (terms.traits != terms_.traits)
      return Fail(ErrorCode::kConflict, name + " changed after the merge was planned");
    source->PrepareToDecode(model_);
    try {
      for (const RowGroup& group : source->footer().groups)
        SKEP_TRY(ReadGroup(*source, group, sink));
    } catch (const parquet::ParquetException& damage) {
      return source->Explain(damage.what());
    }
    return {};
  }

  Result<void> Write(const sorting::SortedOutput& output) override {
    FileBuilder builder(output.file);
    SKEP_TRY(output.InParts(
        kFullRows, kFullBytes,
        [&](std::span<const Row> rows) { return Encode(rows, output.sorter.rows()); },
        [&](EncodedGroup group) { return std::move(group).AddTo(builder); }));
    return builder.Finish(std::move(fields_));
  }

 private:
  const parquet::ColumnDescriptor& Column(std::size_t leaf) const {
    return *model_->schema()->Column(static_cast<int>(leaf));
  }

  void NoteInputs(const RowGroup& group) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      inputs_[i].Add(group.chunks[i], 1, Column(i).physical_type());
  }

  Result<void> ReadGroup(Source& source, const RowGroup& group, const sorting::BlockSink& sink) {
    NoteInputs(group);
    std::deque<ChunkCursor> cursors;
    for (int i = 0; i < std::ssize(inputs_); ++i) cursors.emplace_back(source, group, i);
    std::vector<CellColumn> columns(cursors.size());
    // A dictionary can hide how long rows are, so the first step is a short one.
    std::int64_t row_bytes = std::max(group.uncompressed_bytes / group.rows, kStepBytes / 8);
    for (std::int64_t left = group.rows; left > 0;) {
      const std::int64_t rows =
          std::clamp<std::int64_t>(kStepBytes / row_bytes, 1, std::min(left, kStepRows));
      for (auto [cursor, column] : std::views::zip(cursors, columns)) {
        column.Clear();
        SKEP_TRY(cursor.Take(rows, [&](const Batch& batch) { column.Add(batch); }));
        column.End();
      }
      sorting::RowBlock block = JoinCells(columns, rows);
      row_bytes = (std::ssize(block.bytes) / rows) + 1;
      SKEP_TRY(sink(std::move(block)));
      left -= rows;
    }
    return {};
  }

  sorting::RowBlock JoinCells(std::span<const CellColumn> columns, std::size_t rows) const {
    std::vector<std::size_t> sizes(rows);
    std::size_t bytes = 0;
    for (const CellColumn& column : columns) {
      for (std::size_t row = 0; row < rows; ++row) sizes[row] += column.cell(row).size();
    }
    sorting::KeyWriter keys;
    std::vector<std::size_t> key_starts(rows + 1);
    for (std::size_t row = 0; row < rows; ++row) {
      for (const LeafKey& key : keys_)
        keys.AddColumn(key.descending, [&] { key.add(columns[key.leaf].cell(row), keys); });
      key_starts[row + 1] = keys.key().size();
      bytes += sizeof(Row::Sizes) + sizes[row];
    }
    sorting::RowBlock block;
    block.bytes.reserve(std::min(bytes + keys.key().size(), sorting::kLongestRow));
    for (std::size_t row = 0; row < rows; ++row) {
      char* at = block.Add(
          keys.key().substr(key_starts[row], key_starts[row + 1] - key_starts[row]), sizes[row]);
      for (const CellColumn& column : columns) {
        const std::string_view cell = column.cell(row);
        CopyBytes(cell, std::exchange(at, at + cell.size()));
      }
    }
    return block;
  }

  std::deque<ChunkWriter> MakeWriters(std::span<const Row> rows, double share) const {
    const std::size_t each =
        std::min<std::size_t>(kSampleRowsPerPlace, (rows.size() / kSamplePlaces) + 1);
    std::vector<Row> sample;
    for (std::size_t place = 0; place < kSamplePlaces; ++place)
      sample.append_range(rows |
                          std::views::drop(std::max(each, rows.size() / kSamplePlaces) * place) |
                          std::views::take(each));
    std::vector<const char*> cursors = CursorsAt(sample);
    std::deque<ChunkWriter> writers;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const parquet::Type::type type = Column(i).physical_type();
      std::pmr::monotonic_buffer_resource copies;
      std::vector<std::string_view> values;
      std::int64_t levels = 0;
      TakeCells(Column(i), cursors, [&](const Batch& batch) {
        if (std::ssize(values) >= kSamplePlaces * kSampleRowsPerPlace) return;
        levels += batch.levels;
        for (std::int64_t k = 0; k < batch.count; ++k) {
          std::string_view& value = values.emplace_back(batch.Value(k));
          if (type == parquet::Type::BYTE_ARRAY) continue;
          auto* copy = static_cast<char*>(copies.allocate(value.size() + 1, 1));
          value = {copy, value.copy(copy, value.size())};
        }
      });
      const ChunkInputs inputs = inputs_[i].Scaled(share);
      writers.emplace_back(Column(i), inputs,
                           inputs.ChooseCodec(rules_.codec ? &*rules_.codec : nullptr),
                           inputs.WantDictionary(values, levels, type));
    }
    return writers;
  }

  Result<EncodedGroup> Encode(std::span<const Row> rows, std::int64_t all_rows) const {
    std::deque<ChunkWriter> writers =
        MakeWriters(rows, static_cast<double>(rows.size()) / static_cast<double>(all_rows));
    for (const auto step : rows | std::views::chunk(kStepRows / 2)) {
      std::vector<const char*> cursors = CursorsAt(step);
      for (std::size_t i = 0; i < writers.size(); ++i)
        TakeCells(Column(i), cursors, [&](const Batch& batch) { writers[i].Write(batch); });
    }
    std::vector<EncodedChunk> chunks;
    for (; !writers.empty(); writers.pop_front()) {
      SKEP_ASSIGN(chunks.emplace_back(), writers.front().Finish());
    }
    EncodedGroup encoded(std::move(chunks), std::ssize(rows));
    thrift::List order;
    for (const LeafKey& key : keys_) {
      order.items.push_back({thrift::Struct{{{sorting_field::kColumn, {key.leaf}},
                                             {sorting_field::kDescending, {key.descending}},
                                             {sorting_field::kNullsFirst, {!key.descending}}}}});
    }
    if (!keys_.empty()) encoded.group.entry.Set(group_field::kOrder, {std::move(order)});
    return encoded;
  }

  const SortRules& rules_;
  MergeTerms terms_;
  thrift::Struct fields_;
  std::shared_ptr<const parquet::FileMetaData> model_;
  std::vector<LeafKey> keys_;
  std::mutex mutex_;
  std::vector<ChunkInputs> inputs_;  // By leaf.
};

class ParquetRows final : public sorting::RowFormat {
 public:
  ParquetRows(Store& store, SortRules rules) : store_(store), rules_(std::move(rules)) {}

  Result<void> Admit(const MergeInput& input, MergeTraits& traits) const override {
    // Files of one group get the same answer.
    if (const std::scoped_lock lock(mutex_); traits == last_admitted_) return {};
    SKEP_ASSIGN(const auto file, store_.OpenListed(input.path, input.identity));
    SKEP_ASSIGN(const Footer footer, ReadFooter(*file, input.path));
    SKEP_ASSIGN(const MergeTerms terms, ReadMergeTerms(footer, *file, input.path));
    if (!terms.copy_reason.empty())
      return Fail(ErrorCode::kRefused,
                  input.path + " cannot be sorted, since " + terms.copy_reason);
    SKEP_ASSIGN(const auto metadata, ParseWithLibrary(footer.encoded, input.path));
    SKEP_TRY(rules_.FindKeys(*metadata->schema(), input.path));
    const std::scoped_lock lock(mutex_);
    last_admitted_ = traits;
    return {};
  }

  Result<std::unique_ptr<sorting::GroupRows>> Begin(InputFile& file,
                                                    const std::string& name) const override {
    auto group = std::make_unique<ParquetGroupRows>(rules_);
    SKEP_TRY(group->Begin(file, name));
    return group;
  }

 private:
  Store& store_;
  const SortRules rules_;
  mutable std::mutex mutex_;
  mutable MergeTraits last_admitted_;
};

}  // namespace
}  // namespace skep::parquet_merge

namespace skep {

Result<std::unique_ptr<sorting::RowFormat>> MakeParquetRows(Store& store,
                                                            const TableDefinition& table,
                                                            const MergeOptions& options) {
  parquet_merge::SortRules rules{.table = table, .order = options.order};
  if (!options.codec.empty()) {
    SKEP_ASSIGN(rules.codec, FindParquetCodec(options.codec));
  }
  return std::make_unique<parquet_merge::ParquetRows>(store, std::move(rules));
}

}  // namespace skep
