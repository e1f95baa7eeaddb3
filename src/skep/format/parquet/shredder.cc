#include "skep/format/parquet/shredder.h"

#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>

namespace skep {
namespace {

void FindLeaves(const Type& type, bool nullable, Level lists, LeafPath path,
                std::vector<LeafPath>& leaves) {
  path.steps.push_back({.nullable = nullable});
  if (type.children.empty()) {
    path.kind = type.kind;
    leaves.push_back(std::move(path));
    return;
  }
  const bool is_map = type.kind == TypeKind::kMap;
  if (type.kind != TypeKind::kStruct) path.steps.back().repetition = ++lists;
  if (is_map) path.steps.push_back({.nullable = false});  // Arrow's struct of key and value.
  for (int child = 0; const Field& field : type.children) {
    const bool is_key = is_map && child == 0;
    path.steps.back().child = child++;
    FindLeaves(field.type, !is_key, lists, path, leaves);
  }
}

bool IsPresent(const arrow::ArrayData& array, std::int64_t position) {
  return !array.buffers[0] || arrow::bit_util::GetBit(array.buffers[0]->data(), position);
}

void AddValue(const arrow::ArrayData& array, std::int64_t position, std::vector<ValueRun>& runs) {
  if (!runs.empty() && runs.back().array == &array &&
      runs.back().begin + runs.back().count == position) {
    ++runs.back().count;
  } else {
    runs.push_back({.array = &array, .begin = position, .count = 1});
  }
}

void ShredFlat(const arrow::ArrayData& array, const RowSlice& rows, ShreddedLeaf& leaf) {
  const std::int64_t begin = array.offset + rows.offset;
  const std::int64_t end = begin + rows.rows;
  leaf.definitions.resize(leaf.definitions.size() + rows.rows, 1);
  std::int64_t run_begin = begin;
  const auto end_run = [&](std::int64_t run_end) {
    if (run_end > run_begin) leaf.runs.push_back({&array, run_begin, run_end - run_begin});
    run_begin = run_end + 1;
  };
  if (array.MayHaveNulls()) {
    const std::uint8_t* present = array.buffers[0]->data();
    const std::span levels = std::span(leaf.definitions).last(rows.rows);
    for (std::int64_t position = begin; position < end; ++position) {
      if (arrow::bit_util::GetBit(present, position)) continue;
      levels[position - begin] = 0;
      end_run(position);
    }
  }
  end_run(end);
}

void ShredNested(std::span<const LeafPath::Step> steps, const arrow::ArrayData& array,
                 std::int64_t index, Level definition, Level repetition, ShreddedLeaf& leaf) {
  const LeafPath::Step& step = steps.front();
  const std::int64_t position = array.offset + index;
  if (!step.nullable || IsPresent(array, position)) {
    if (step.nullable) ++definition;
    if (steps.size() == 1) {
      AddValue(array, position, leaf.runs);
    } else if (step.repetition == 0) {
      ShredNested(steps.subspan(1), *array.child_data[step.child], position, definition, repetition,
                  leaf);
      return;
    } else {
      const auto* offsets = array.GetValues<std::int32_t>(1, position);
      for (std::int32_t element = offsets[0]; element < offsets[1]; ++element) {
        ShredNested(steps.subspan(1), *array.child_data[0], element, definition + 1,
                    element == offsets[0] ? repetition : step.repetition, leaf);
      }
      if (offsets[0] < offsets[1]) return;
    }
  }
  leaf.definitions.push_back(definition);
  leaf.repetitions.push_back(repetition);
}

}  // namespace

std::vector<LeafPath> LeafPaths(std::span<const Field> columns) {
  std::vector<LeafPath> leaves;
  for (int column = 0; const Field& field : columns) {
    FindLeaves(field.type, true, 0, {.column = column++}, leaves);
  }
  return leaves;
}

void Shred(const LeafPath& path, std::span<const RowSlice> rows, ShreddedLeaf& leaf) {
  leaf.definitions.clear();
  leaf.repetitions.clear();
  leaf.runs.clear();
  for (const RowSlice& slice : rows) {
    const arrow::ArrayData& array = *slice.batch->column_data()[path.column];
    if (path.steps.size() == 1) {
      ShredFlat(array, slice, leaf);
      continue;
    }
    for (std::int64_t row = slice.offset; row < slice.offset + slice.rows; ++row) {
      ShredNested(path.steps, array, row, 0, 0, leaf);
    }
  }
}

}  // namespace skep
