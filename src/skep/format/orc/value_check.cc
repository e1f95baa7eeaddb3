#include "skep/format/orc/value_check.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

struct Fault {
  std::int64_t index = 0;
  std::string value;
  std::string_view reason;
};

constexpr std::string_view kMissingDay =
    "ORC's calendar goes from 1582-10-04 straight to 1582-10-15";
constexpr std::string_view kAmbiguousTime = "ORC would store it as a different time";
constexpr std::string_view kLostSign =
    "ORC cannot tell the last second before 1970 from the first one after it";

bool HoldsDay(std::int64_t day) { return day >= 0 || FromHybridDay(ToHybridDay(day)) == day; }

bool HasDatesOrTimes(const Type& type) {
  return type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp ||
         std::ranges::any_of(type.children, HasDatesOrTimes, &Field::type);
}

class Checker {
 public:
  Checker(const StoredTime& times, const TimeZone& zone) : times_(times), zone_(zone) {}

  // The first fault from `begin` up to `end`.
  std::optional<Fault> Find(const arrow::ArrayData& array, const Type& type, std::int64_t begin,
                            std::int64_t end) const {
    if (!HasDatesOrTimes(type)) return std::nullopt;
    for (std::int64_t i = begin; i < end; ++i) {
      if (IsPlainlyHeld(array, type.kind, i) || array.IsNull(i)) continue;
      if (std::optional<Fault> fault = FaultAt(array, type, i)) {
        fault->index = i;
        return fault;
      }
    }
    return std::nullopt;
  }

 private:
  // Nothing is lost once 1970 has begun in every zone.
  static bool IsPlainlyHeld(const arrow::ArrayData& array, TypeKind kind, std::int64_t i) {
    return (kind == TypeKind::kTimestamp && array.GetValues<std::int64_t>(1)[i] >= kMicrosPerDay) ||
           (kind == TypeKind::kDate && array.GetValues<std::int32_t>(1)[i] >= 0);
  }

  std::optional<Fault> FaultAt(const arrow::ArrayData& array, const Type& type,
                               std::int64_t i) const {
    if (type.kind == TypeKind::kTimestamp) return TimeFault(array.GetValues<std::int64_t>(1)[i]);
    if (type.kind == TypeKind::kDate) {
      const std::int32_t day = array.GetValues<std::int32_t>(1)[i];
      if (HoldsDay(day)) return std::nullopt;
      return Fault{.value = FormatDate(day), .reason = kMissingDay};
    }
    if (type.kind == TypeKind::kStruct) return FindInFields(array, type, i, i + 1);
    const std::int32_t* offsets = array.GetValues<std::int32_t>(1) + i;
    const arrow::ArrayData& elements = *array.child_data[0];
    return type.kind == TypeKind::kMap
               ? FindInFields(elements, type, offsets[0], offsets[1])
               : Find(elements, type.children[0].type, offsets[0], offsets[1]);
  }

  std::optional<Fault> FindInFields(const arrow::ArrayData& structs, const Type& type,
                                    std::int64_t begin, std::int64_t end) const {
    for (std::size_t i = 0; i < type.children.size(); ++i) {
      auto fault = Find(*structs.child_data[i], type.children[i].type, structs.offset + begin,
                        structs.offset + end);
      if (fault) return fault;
    }
    return std::nullopt;
  }

  std::optional<Fault> TimeFault(std::int64_t instant) const {
    if (times_.Holds(instant)) return std::nullopt;
    const std::int64_t local = zone_.ToLocal(instant);
    Fault fault{.value = FormatLocalTime(local), .reason = kAmbiguousTime};
    if (instant > -kMicrosPerDay) fault.reason = kLostSign;
    if (!HoldsDay(FloorDivide(local, kMicrosPerDay))) fault.reason = kMissingDay;
    return fault;
  }

  const StoredTime& times_;
  const TimeZone& zone_;
};

}  // namespace

Result<void> CheckOrcValues(const arrow::RecordBatch& rows, const RowChunk& chunk,
                            std::span<const Field> columns, const StoredTime& times,
                            const TimeZone& zone) {
  const Checker checker(times, zone);
  std::optional<Error> first;
  std::int64_t end = rows.num_rows();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto fault = checker.Find(*rows.column_data()[i], columns[i].type, 0, end);
    if (!fault) continue;
    end = fault->index;
    first = Error{.code = ErrorCode::kBadInput,
                  .message = fmt::format("cannot write {} to column {}: {}", Quote(fault->value),
                                         Quote(columns[i].name), fault->reason),
                  .at = chunk.Locate(fault->index),
                  .hint = "change the value, or use a table that is STORED AS PARQUET"};
  }
  if (first) return Failure(*std::move(first));
  return {};
}

}  // namespace skep
