#include "skep/format/parquet/shredder.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_run_reader.h>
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

using Steps = std::span<const LeafPath::Step>;

// Neighbouring items of an array, with the levels that what is above them gives them.
struct Items {
  const arrow::ArrayData& array;
  std::int64_t begin;  // Includes the array's offset.
  std::int64_t count;
  Level definition;
  Level repetition;  // Of each, until the list that they are in marks its start.
};

bool HasList(Steps steps) {
  return std::ranges::any_of(steps, [](const LeafPath::Step& step) { return step.repetition > 0; });
}

// Works on as many items at once as are alike, a step at a time.
class Shredder {
 public:
  Shredder(ShreddedLeaf& leaf, bool has_repetitions)
      : leaf_(leaf), has_repetitions_(has_repetitions) {}

  void Add(Steps steps, Items items) {
    if (items.count == 0) return;
    const bool nullable = steps.front().nullable;
    if (!nullable || !items.array.MayHaveNulls()) {
      if (nullable) ++items.definition;
      AddPresent(steps, items);
    } else if (steps.size() == 1) {
      AddValuesAmongNulls(items);
    } else {
      std::int64_t done = 0;
      ForEachPresentRun(items, [&](std::int64_t first, std::int64_t count) {
        AddLevels(first - done, items.definition, items.repetition);
        AddPresent(steps, {items.array, items.begin + first, count,
                           static_cast<Level>(items.definition + 1), items.repetition});
        done = first + count;
      });
      AddLevels(items.count - done, items.definition, items.repetition);
    }
  }

 private:
  static void ForEachPresentRun(const Items& items, const auto& visit) {
    arrow::internal::VisitSetBitRunsVoid(items.array.buffers[0]->data(), items.begin, items.count,
                                         visit);
  }

  void AddLevels(std::int64_t count, Level definition, Level repetition) {
    leaf_.definitions.resize(leaf_.definitions.size() + count, definition);
    if (has_repetitions_) leaf_.repetitions.resize(leaf_.definitions.size(), repetition);
  }

  void AddValuesAmongNulls(const Items& items) {
    AddLevels(items.count, items.definition, items.repetition);
    const std::span definitions = std::span(leaf_.definitions).last(items.count);
    const std::uint8_t* const present = items.array.buffers[0]->data();
    for (std::int64_t i = 0; i < items.count; ++i)
      definitions[i] += static_cast<Level>(arrow::bit_util::GetBit(present, items.begin + i));
    ForEachPresentRun(items, [&](std::int64_t first, std::int64_t count) {
      leaf_.runs.emplace_back(&items.array, items.begin + first, count);
    });
  }

  void AddPresent(Steps steps, const Items& items) {
    const LeafPath::Step& step = steps.front();
    if (steps.size() == 1) {
      AddLevels(items.count, items.definition, items.repetition);
      leaf_.runs.emplace_back(&items.array, items.begin, items.count);
    } else if (step.repetition > 0) {
      AddLists(steps, items);
    } else {
      const arrow::ArrayData& field = *items.array.child_data[step.child];
      Add(steps.subspan(1),
          {field, field.offset + items.begin, items.count, items.definition, items.repetition});
    }
  }

  void AddLists(Steps steps, const Items& lists) {
    const std::span offsets(lists.array.GetValues<std::int32_t>(1, lists.begin), lists.count + 1);
    const arrow::ArrayData& elements = *lists.array.child_data[0];
    // Returns where their levels start.
    const auto add_elements = [&](std::int32_t begin, std::int32_t end) {
      const std::size_t start = leaf_.definitions.size();
      Add(steps.subspan(1), {elements, elements.offset + begin, end - begin,
                             static_cast<Level>(lists.definition + 1), steps.front().repetition});
      return start;
    };
    if (!HasList(steps.subspan(1))) {
      MarkLists(add_elements(offsets.front(), offsets.back()), offsets, lists,
                steps.front().repetition);
      return;
    }
    for (const auto [begin, end] : offsets | std::views::pairwise) {
      if (begin == end) {
        AddLevels(1, lists.definition, lists.repetition);
      } else {
        const std::size_t start = add_elements(begin, end);
        leaf_.repetitions[start] = lists.repetition;
      }
    }
  }

  // From `start` on there is one pair of levels for each element. This marks the first of each
  // list, and puts in a pair for each empty one. The lengths of lists are too random to branch on.
  void MarkLists(std::size_t start, std::span<const std::int32_t> offsets, const Items& lists,
                 Level within) {
    constexpr std::int32_t kShortList = 8;
    elements_.assign_range(std::span(leaf_.definitions).subspan(start));
    elements_.resize(elements_.size() + kShortList);
    AddLevels(lists.count + kShortList, 0, within);
    Level* const definitions = leaf_.definitions.data();
    Level* const repetitions = leaf_.repetitions.data();
    const Level* element = elements_.data();
    for (const auto [begin, end] : offsets | std::views::pairwise) {
      const std::int32_t length = end - begin;
      std::memcpy(definitions + start, element, kShortList * sizeof(Level));
      if (length > kShortList) std::copy_n(element, length, definitions + start);
      const auto is_empty = static_cast<Level>(length == 0);
      definitions[start] = (is_empty * lists.definition) + ((1 - is_empty) * *element);
      repetitions[start] = lists.repetition;
      element += length;
      start += length + is_empty;
    }
    leaf_.definitions.resize(start);
    leaf_.repetitions.resize(start);
  }

  ShreddedLeaf& leaf_;
  bool has_repetitions_;
  std::vector<Level> elements_;
};

}  // namespace

std::vector<LeafPath> LeafPaths(std::span<const Field> columns) {
  std::vector<LeafPath> leaves;
  for (int column = 0; const Field& field : columns) {
    FindLeaves(field.type, true, 0, {.column = column++}, leaves);
  }
  return leaves;
}

std::int64_t LeafBytes(const LeafPath& path, const RowSlice& rows) {
  const arrow::ArrayData* array = rows.batch->column_data()[path.column].get();
  for (const LeafPath::Step& step : std::span(path.steps).first(path.steps.size() - 1))
    array = array->child_data[step.repetition > 0 ? 0 : step.child].get();
  std::int64_t bytes = 0;
  for (const auto& buffer : array->buffers) bytes += buffer ? buffer->size() : 0;
  return bytes;
}

void Shred(const LeafPath& path, std::span<const RowSlice> rows, ShreddedLeaf& leaf) {
  leaf.definitions.clear();
  leaf.repetitions.clear();
  leaf.runs.clear();
  Shredder shredder(leaf, HasList(path.steps));
  for (const RowSlice& slice : rows) {
    const arrow::ArrayData& array = *slice.batch->column_data()[path.column];
    shredder.Add(path.steps, {array, array.offset + slice.offset, slice.rows, 0, 0});
  }
}

}  // namespace skep
