#include <fmt/format.h>

#include "skep/query/functions/casts/conversion.h"
#include "skep/query/functions/casts/number_text.h"
#include "skep/query/functions/times/time_text.h"

namespace skep::query {
namespace {

std::string ScalarCellText(Cell cell, const Conversion& how) {
  const SqlType& type = cell.type();
  switch (type.kind) {
    case Kind::kBoolean:
      return cell.Boolean() ? "true" : "false";
    case Kind::kDecimal:
      return (how.is_strict ? DecimalText : BigDecimalText)(cell.Unscaled(), type.scale);
    case Kind::kFloat:
      return FloatText(static_cast<float>(cell.Real()));
    case Kind::kDouble:
      return DoubleText(cell.Real());
    case Kind::kString:
    case Kind::kBinary:
      return std::string(cell.Text());
    case Kind::kYearMonth:
    case Kind::kDayTime:
      return IntervalText(cell.Integer(), type);
    default:
      return fmt::to_string(cell.Integer());
  }
}

}  // namespace

void AppendCellText(Cell cell, const Conversion& how, std::string& text) {
  const Kind kind = cell.type().kind;
  if (kind == Kind::kDate && !cell.is_null()) return AppendDateText(cell.Integer(), text);
  if (kind == Kind::kTimestamp && !cell.is_null())
    return AppendTimestampText(cell.Integer(), how.zone, text);
  if (kind == Kind::kTimestampNtz && !cell.is_null())
    return AppendTimestampText(cell.Integer(), TimeZone(), text);
  if (cell.is_null() || !cell.type().is_nested()) {
    text += cell.is_null() ? "null" : ScalarCellText(cell, how);
    return;
  }
  const std::size_t count = kind == Kind::kStruct ? cell.type().children.size() : cell.size();
  text += kind == Kind::kArray ? '[' : '{';
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) text += ", ";
    AppendCellText(kind == Kind::kStruct ? cell.field(i) : cell.element(i), how, text);
    if (kind == Kind::kMap) AppendCellText(cell.value(i), how, text += " -> ");
  }
  text += kind == Kind::kArray ? ']' : '}';
}

}  // namespace skep::query
