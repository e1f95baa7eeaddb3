#include "skep/merge/parquet/chunk_cursor.h"

#include <algorithm>
#include <utility>

#include <parquet/column_reader.h>

#include "skep/merge/parquet/physical_type.h"

namespace skep::parquet_merge {
namespace {

constexpr std::int64_t kBatchLevels = 1024;
constexpr std::string_view kMiscounted = "a column does not have the rows that the footer claims";

// In 16 bits, which a batch fits, the compiler compares eight levels at once.
std::int64_t CountLevels(const std::int16_t* levels, std::int64_t size, std::int16_t wanted) {
  if (levels == nullptr) return size;
  std::uint16_t count = 0;
  for (std::int64_t i = 0; i < size; ++i) count += levels[i] == wanted ? 1 : 0;
  return count;
}

std::int64_t CountValues(const Batch& batch) {
  return CountLevels(batch.definitions, batch.levels, batch.column->max_definition_level());
}

std::size_t ValueBytes(parquet::Type::type type) {
  return VisitPhysical(type, []<typename Tag>(Tag) { return sizeof(typename Tag::c_type); });
}

}  // namespace

std::string_view Batch::Value(std::int64_t index) const {
  return VisitPhysical(column->physical_type(), [&]<typename Tag>(Tag) -> std::string_view {
    const auto& value = reinterpret_cast<const Tag::c_type*>(values)[index];
    if constexpr (std::is_same_v<Tag, parquet::ByteArrayType>) {
      return std::string_view(value);
    } else if constexpr (std::is_same_v<Tag, parquet::FLBAType>) {
      return {reinterpret_cast<const char*>(value.ptr),
              static_cast<std::size_t>(column->type_length())};
    } else {
      return {reinterpret_cast<const char*>(&value), sizeof value};
    }
  });
}

std::int64_t Batch::CountRows() const { return CountLevels(repetitions, levels, 0); }

Batch Batch::TakeFront(std::int64_t wanted) {
  Batch taken = *this;
  taken.levels = wanted;
  if (wanted < levels) taken.count = CountValues(taken);
  levels -= wanted;
  count -= taken.count;
  values += taken.count * ValueBytes(column->physical_type());
  if (definitions != nullptr) definitions += wanted;
  if (repetitions != nullptr) repetitions += wanted;
  return taken;
}

ChunkCursor::ChunkCursor(Source& source, const RowGroup& group, int column)
    : source_(source),
      column_(column),
      pages_(group.chunks[column].pages),
      codec_(group.chunks[column].codec),
      rows_left_(group.rows),
      levels_left_(group.chunks[column].levels),
      batch_levels_(std::min(levels_left_, kBatchLevels)) {}

Result<const Batch*> ChunkCursor::PeekWhole() {
  if (started_ || levels_left_ > batch_levels_) return nullptr;
  SKEP_TRY(Refill());
  return levels_left_ == 0 && unused_.levels > 0 ? &unused_ : nullptr;
}

Result<void> ChunkCursor::Take(std::int64_t rows, const std::function<void(const Batch&)>& use) {
  rows_left_ -= rows;
  // A row is known to be whole only when the next one starts, or the chunk ends.
  while (true) {
    if (unused_.levels == 0) SKEP_TRY(Refill());
    std::int64_t levels = 0;
    if (unused_.repetitions == nullptr) {
      levels = std::min(rows, unused_.levels);
      rows -= levels;
    } else if (const std::int64_t starts = unused_.CountRows(); starts <= rows) {
      levels = unused_.levels;
      rows -= starts;
    } else {
      for (; levels < unused_.levels; ++levels) {
        if (unused_.repetitions[levels] != 0) continue;
        if (rows == 0) break;
        --rows;
      }
    }
    if (levels == 0) break;
    use(unused_.TakeFront(levels));
  }
  if (rows > 0 || (rows_left_ == 0 && (unused_.levels > 0 || levels_left_ != 0))) {
    return source_.Explain(kMiscounted);
  }
  return {};
}

Result<void> ChunkCursor::Refill() {
  try {
    if (!reader_) {
      reader_ = source_.OpenChunk(column_, pages_, levels_left_, codec_);
      levels_ = std::make_unique_for_overwrite<std::int16_t[]>(2 * batch_levels_);
      values_ =
          std::make_unique_for_overwrite<std::byte[]>(ValueBytes(reader_->type()) * batch_levels_);
    }
    const parquet::ColumnDescriptor* column = reader_->descr();
    auto* definitions = column->max_definition_level() > 0 ? levels_.get() : nullptr;
    auto* repetitions = column->max_repetition_level() > 0 ? &levels_[batch_levels_] : nullptr;
    unused_ = {.column = column,
               .definitions = definitions,
               .repetitions = repetitions,
               .values = values_.get()};
    unused_.levels = VisitPhysical(reader_->type(), [&]<typename Tag>(Tag) {
      return static_cast<parquet::TypedColumnReader<Tag>&>(*reader_).ReadBatch(
          batch_levels_, definitions, repetitions, reinterpret_cast<Tag::c_type*>(values_.get()),
          &unused_.count);
    });
  } catch (const std::exception& exception) {
    return source_.Explain(exception.what());
  }
  if (unused_.levels == 0) return {};
  levels_left_ -= unused_.levels;
  const bool starts_within_a_row =
      !std::exchange(started_, true) && unused_.repetitions != nullptr && *unused_.repetitions != 0;
  if (starts_within_a_row || unused_.count != CountValues(unused_)) {
    return source_.Explain(kMiscounted);
  }
  return {};
}

}  // namespace skep::parquet_merge
