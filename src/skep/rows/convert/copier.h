#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/array/data.h>
#include <arrow/type.h>

#include <optional>
#include "skep/base/result.h"
#include "skep/rows/column/column_builder.h"
#include "skep/rows/convert/batches.h"

// For source files only: it includes Arrow.
namespace skep {

// Appends one value of an Arrow array to a column. Fails with kBadInput, and no `at`, if the value
// would change; the column is then of no further use.
using Copier =
    std::function<Result<void>(const arrow::ArraySpan& from, std::int64_t row, ColumnBuilder& to)>;

// What the copiers of one file share, and what making them has found.
struct Conversion {
  TimeParser times;
  ZonelessTimes zoneless = ZonelessTimes::kLocal;
  bool round_numbers = false;
  bool is_scan = false;                     // Of a table's own file.
  std::vector<std::string> unknown_fields;  // Dotted names, as in DecodedRows.
  std::vector<std::string> absent_fields;
  std::optional<Error> wrong_type;  // As in SchemaFit.
};

// The column or nested field that a copier writes. Both referents must outlive the copier.
struct Target {
  const Type& type;
  Conversion& conversion;
  std::string name;  // Dotted; empty for the row.
  // Whether --null-text applies. It does to what is in the input's rows, but for the keys of maps.
  bool has_null_text = false;

  std::string NameOf(const std::string& child) const {
    return name.empty() ? child : name + "." + child;
  }
  Target Child(std::size_t index) const {
    return {type.children[index].type, conversion, NameOf(type.children[index].name),
            !conversion.times.options().null_text.empty() &&
                (type.kind != TypeKind::kMap || index != 0)};
  }

  // "cannot write <text> to column <name> (<type>)".
  std::string CannotWrite(std::string_view text) const;
  Failure Refuse(ValueFault fault, std::string_view text) const;
  // Converts `text` as if it stood in a JSON string.
  Result<void> AppendText(std::string_view text, ColumnBuilder& to) const {
    const ValueFault fault = to.AppendText(text);
    if (fault == ValueFault::kNone) return {};
    return Refuse(fault, text);
  }
};

// Spares `copy` the NULLs.
template <typename Copy>
Copier SkippingNulls(Copy copy) {
  return [copy = std::move(copy)](const arrow::ArraySpan& from, std::int64_t row,
                                  ColumnBuilder& to) -> Result<void> {
    if (from.IsValid(row)) return copy(from, row, to);
    to.AppendNull();
    return {};
  };
}

// Where the two types have no value in common, the copier refuses all but NULL.
Result<Copier> MakeCopier(const arrow::DataType& stored, const Target& target);

// One field of a struct target, and the stored field that fills it.
struct MemberCopier {
  int stored = -1;
  Copier copy;  // None if no stored field does.
};

// One for each field of `target`. Fails with kBadInput if two stored fields claim one of them.
Result<std::vector<MemberCopier>> MakeMemberCopiers(const arrow::FieldVector& stored,
                                                    const Target& target);

// None unless both are scalars, and `stored` has values that `target` can hold.
Copier MakeScalarCopier(const arrow::DataType& stored, const Target& target);
// The same for stored dates and timestamps.
Copier MakeTimeCopier(const arrow::DataType& stored, const Target& target);

}  // namespace skep
