#include "skep/rows/column/flattened_marks.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

constexpr std::string_view kOpMark = "__op";

bool IsMarkName(std::string_view name) {
  return EqualsIgnoreCase(name, "__deleted") || EqualsIgnoreCase(name, kOpMark);
}

}  // namespace

bool IsLostMark(std::string_view name, std::span<const Field> kept) {
  return IsMarkName(name) && std::ranges::none_of(kept, IsMarkName, &Field::name);
}

Result<void> CheckMark(std::string_view name, std::string_view value) {
  value = Trim(value);
  const bool is_op = EqualsIgnoreCase(name, kOpMark);
  const bool is_delete = is_op ? value == "d" : EqualsIgnoreCase(value, "true") || value == "1";
  if (!is_delete && !(is_op && value == "u")) return {};
  return Fail(
      ErrorCode::kBadInput,
      fmt::format("by its field {} the record is {}, which a plain table cannot apply", name,
                  is_delete ? "a delete" : "an update"),
      fmt::format("to keep each change as a row, give the table a STRING column `{}`", name));
}

std::vector<MarkPlace> FindLostMarks(const arrow::Schema& schema, std::span<const Field> kept,
                                     const RecordPath& root) {
  std::vector<MarkPlace> marks;
  const arrow::FieldVector* fields = &schema.fields();
  std::vector<int> place;
  for (std::size_t step = 0;; ++step) {
    for (int i = 0; i < std::ssize(*fields); ++i) {
      if (const std::string& name = (*fields)[i]->name();
          (step == 0 || step == root.size()) && IsLostMark(name, kept))
        marks.emplace_back(name, place).fields.push_back(i);
    }
    if (step == root.size()) return marks;
    const auto found = std::ranges::find(*fields, root[step], &arrow::Field::name);
    if (found == fields->end() || (*found)->type()->id() != arrow::Type::STRUCT) return marks;
    place.push_back(static_cast<int>(found - fields->begin()));
    fields = &(*found)->type()->fields();
  }
}

Result<void> CheckMarks(const arrow::RecordBatch& batch, std::span<const MarkPlace> marks,
                        std::int64_t row) {
  for (const MarkPlace& mark : marks) {
    const auto column = arrow::FieldPath(mark.fields).Get(batch);
    auto value = column.ok() ? (*column)->GetScalar(row) : column.status();
    if (value.ok() && (*value)->type->id() == arrow::Type::DICTIONARY)
      value = static_cast<const arrow::DictionaryScalar&>(**value).GetEncodedValue();
    if (!value.ok()) return Fail(ErrorCode::kBadInput, value.status().message());
    SKEP_TRY(CheckMark(mark.name, (*value)->ToString()));
  }
  return {};
}

}  // namespace skep
