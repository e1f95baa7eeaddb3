#include "skep/query/functions/casts/conversion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/query/functions/casts/number_text.h"
#include "skep/query/functions/casts/saturated.h"
#include "skep/query/functions/numbers/exact.h"
#include "skep/query/functions/times/calendar.h"
#include "skep/query/functions/times/time_text.h"

namespace skep::query {
namespace {

// Of a type that Cell::Integer reads.
int BitsOfKind(Kind kind) {
  if (kind == Kind::kTinyInt) return 8;
  if (kind == Kind::kSmallInt) return 16;
  return kind == Kind::kInt || kind == Kind::kYearMonth ? 32 : 64;
}

// As in Spark, 2^63 passes for the largest BIGINT.
bool RealFitsKind(double value, Kind kind) {
  const double bound = std::ldexp(1, BitsOfKind(kind) - 1);
  return std::floor(value) <= bound - 1 && std::ceil(value) >= -bound;
}

// Rounds half up. None if it does not fit.
std::optional<Int128> RescaledTo(Int128 unscaled, int scale, const SqlType& to) {
  Int128 value = 0;
  if (to.scale < scale) {
    value = DropDigits(unscaled, scale - to.scale, Rounding::kHalfUp);
  } else if (__builtin_mul_overflow(unscaled, PowerOfTen(to.scale - scale), &value)) {
    return std::nullopt;
  }
  return Holds(to, value) ? std::optional(value) : std::nullopt;
}

double SecondsOfCell(Cell in) { return static_cast<double>(in.Integer()) / kMicrosPerSecond; }

void SetIntegerOrReject(std::optional<std::int64_t> value, Cell in, Slot out,
                        const Conversion& how) {
  if (!value || !Holds(out.type(), *value)) return how.Reject(in, out);
  out.SetInteger(*value);
}

void SetDecimalOrReject(std::optional<Int128> value, Cell in, Slot out, const Conversion& how) {
  if (!value) return how.Reject(in, out);
  out.SetUnscaled(*value);
}

void ConvertToText(Cell in, Slot out, const Conversion& how) {
  thread_local std::string text;
  text.clear();
  AppendCellText(in, how, text);
  if (in.type().Has(Kind::kBinary)) return out.SetUncheckedBytes(text);
  out.SetText(text);
}

void ConvertTextToBoolean(Cell in, Slot out, const Conversion& how) {
  const auto is_it = [word = TrimForCast(in.Text())](std::string_view spelling) {
    return EqualsIgnoreCase(word, spelling);
  };
  const bool is_true = std::ranges::any_of(std::array{"true", "t", "yes", "y", "1"}, is_it);
  if (!is_true && std::ranges::none_of(std::array{"false", "f", "no", "n", "0"}, is_it))
    return how.Reject(in, out);
  out.SetBoolean(is_true);
}

void ConvertFromText(Cell in, Slot out, const Conversion& how) {
  const SqlType& to = out.type();
  const std::string_view text = in.Text();
  switch (to.kind) {
    case Kind::kBoolean:
      return ConvertTextToBoolean(in, out, how);
    case Kind::kDecimal:
      return SetDecimalOrReject(ParseDecimal(text, to.precision, to.scale), in, out, how);
    case Kind::kFloat:
    case Kind::kDouble: {
      const auto real =
          to.kind == Kind::kDouble ? ParseDouble(text) : std::optional<double>(ParseFloat(text));
      return real ? out.SetReal(*real) : how.Reject(in, out);
    }
    case Kind::kBinary:
      return out.SetText(text);
    case Kind::kDate:
      return SetIntegerOrReject(ParseDate(text), in, out, how);
    case Kind::kTimestampNtz:
      return SetIntegerOrReject(ParseWallClock(text), in, out, how);
    case Kind::kTimestamp:
      return SetIntegerOrReject(ParseTimestamp(text, how.zone), in, out, how);
    case Kind::kYearMonth:
    case Kind::kDayTime: {
      const auto interval = ParseIntervalOfType(text, to);
      return interval ? out.SetInteger(*interval) : how.RejectInAnyMode(in, out);
    }
    default:
      return SetIntegerOrReject(ParseWholeNumber(text, !how.is_strict), in, out, how);
  }
}

// From a BOOLEAN, an integer or a DECIMAL.
void ConvertFromExact(Cell in, Slot out, const Conversion& how) {
  const Kind from = in.type().kind;
  const Int128 value = from == Kind::kBoolean ? Int128{in.Boolean() ? 1 : 0} : in.Unscaled();
  const int scale = in.type().scale;
  switch (out.type().kind) {
    case Kind::kBoolean:
      return out.SetBoolean(value != 0);
    case Kind::kDecimal:
      return SetDecimalOrReject(RescaledTo(value, scale, out.type()), in, out, how);
    case Kind::kFloat:
      return out.SetReal(ParseFloat(DecimalText(value, scale)).value_or(0));
    case Kind::kDouble:
      return out.SetReal(DecimalToDouble(value, scale));
    default:
      // Spark's strict cast to INT or less goes through a DOUBLE, unless it holds the DECIMAL in a
      // long, as it does a table's of up to 18 digits.
      const bool is_rounded = how.is_strict && scale > 0 && out.type().kind != Kind::kBigInt &&
                              (how.is_of_constant || in.type().precision > 18);
      const Int128 whole = is_rounded   ? static_cast<Int128>(DecimalToDouble(value, scale))
                           : scale == 0 ? value
                                        : value / PowerOfTen(scale);
      if (how.is_strict && !Holds(out.type(), whole)) return how.Reject(in, out);
      return out.SetInteger(static_cast<std::int64_t>(whole));
  }
}

void ConvertRealToDecimal(double value, Cell in, Slot out, const Conversion& how) {
  // Even ANSI mode makes these NULL. A table is not to lose them so.
  if (!std::isfinite(value) && how.column.empty()) return out.SetNull();
  SetDecimalOrReject(ParseDecimal(DoubleText(value), out.type().precision, out.type().scale), in,
                     out, how);
}

void ConvertFromReal(Cell in, Slot out, const Conversion& how) {
  const Kind to = out.type().kind;
  if (to == Kind::kBoolean) return out.SetBoolean(in.Real() != 0);
  if (out.type().is_floating()) return out.SetReal(in.Real());
  if (to == Kind::kDecimal) return ConvertRealToDecimal(in.Real(), in, out, how);
  if (to == Kind::kTimestamp && !std::isfinite(in.Real())) return how.Reject(in, out);
  const double value = to == Kind::kTimestamp ? in.Real() * kMicrosPerSecond : in.Real();
  if (how.is_strict && !RealFitsKind(value, to)) return how.Reject(in, out);
  out.SetInteger(BitsOfKind(to) == 64 ? Saturated<std::int64_t>(value)
                                      : Saturated<std::int32_t>(value));
}

// A DECIMAL wraps around, and an integer stops at the last time, in either mode.
void ConvertExactToTimestamp(Cell in, Slot out, const Conversion& /*how*/) {
  const SqlType& from = in.type();
  if (from.kind == Kind::kBoolean) return out.SetInteger(in.Boolean() ? 1 : 0);
  if (from.is_integral()) {
    return out.SetInteger(static_cast<std::int64_t>(
        std::clamp<Int128>(in.Unscaled() * kMicrosPerSecond, INT64_MIN, INT64_MAX)));
  }
  // Spark first rounds to 34 significant digits.
  Int128 rounded = in.Unscaled();
  int surplus = 0;
  while (rounded / PowerOfTen(34 + surplus) != 0) ++surplus;
  rounded = DropDigits(rounded, surplus, Rounding::kHalfEven) * PowerOfTen(surplus);
  const auto digits = static_cast<std::uint64_t>(rounded / PowerOfTen(std::max(0, from.scale - 6)));
  const auto factor = static_cast<std::uint64_t>(PowerOfTen(std::max(0, 6 - from.scale)));
  out.SetInteger(static_cast<std::int64_t>(digits * factor));
}

void ConvertIntegerToBinary(Cell in, Slot out, const Conversion& /*how*/) {
  std::string bytes;
  for (int shift = BitsOfKind(in.type().kind) - 8; shift >= 0; shift -= 8)
    bytes += static_cast<char>(in.Integer() >> shift);
  out.SetText(bytes);
}

void ConvertFromTimestamp(Cell in, Slot out, const Conversion& how) {
  const SqlType& to = out.type();
  if (to.kind == Kind::kBoolean) return out.SetBoolean(in.Integer() != 0);
  if (to.is_floating()) return out.SetReal(SecondsOfCell(in));
  if (to.kind == Kind::kDecimal) return ConvertRealToDecimal(SecondsOfCell(in), in, out, how);
  const std::int64_t seconds = FloorDivide(in.Integer(), kMicrosPerSecond);
  if (to.is_integral()) return SetIntegerOrReject(seconds, in, out, how);
  const WallTime wall = WallTime::At(in.Integer(), how.zone);
  const auto time = to.kind == Kind::kDate ? wall.days : wall.InstantAtOffset(0);
  return time ? out.SetInteger(*time) : how.RejectInAnyMode(in, out);
}

void ConvertFromWallClock(Cell in, Slot out, const Conversion& how) {
  const WallTime wall = WallTime::AtOffset(in.Integer(), 0);
  const auto time = out.type().kind == Kind::kDate ? wall.days : wall.InstantIn(how.zone);
  return time ? out.SetInteger(*time) : how.RejectInAnyMode(in, out);
}

void ConvertFromDate(Cell in, Slot out, const Conversion& how) {
  if (!out.type().is_time()) return out.SetNull();
  const auto instant =
      StartOfDay(in.Integer(), out.type().kind == Kind::kTimestamp ? how.zone : TimeZone());
  return instant ? out.SetInteger(*instant) : how.RejectInAnyMode(in, out);
}

// As a number, an interval counts its last unit.
void ConvertFromInterval(Cell in, Slot out, const Conversion& how) {
  const SqlType& to = out.type();
  if (to.is_interval()) {
    const std::int64_t unit = to.last == TimeUnit::kSecond ? 1 : LengthOfUnit(to.last);
    return out.SetInteger(in.Integer() / unit * unit);
  }
  const std::int64_t count = in.Integer() / LengthOfUnit(in.type().last);
  if (to.is_integral())
    return Holds(to, count) ? out.SetInteger(count) : how.RejectInAnyMode(in, out);
  const auto value = in.type().last == TimeUnit::kSecond ? RescaledTo(in.Integer(), 6, to)
                                                         : RescaledTo(count, 0, to);
  return value ? out.SetUnscaled(*value) : how.RejectInAnyMode(in, out);
}

void ConvertExactToInterval(Cell in, Slot out, const Conversion& how) {
  // Digits past these cannot add up to a microsecond, and would overflow the product.
  const int scale = std::min(in.type().scale, 18);
  const Int128 count = in.Unscaled() / PowerOfTen(in.type().scale - scale);
  Int128 product = 0;
  if (__builtin_mul_overflow(count, LengthOfUnit(out.type().last), &product))
    return how.RejectInAnyMode(in, out);
  const auto value = RescaledTo(product, scale, out.type());
  if (!value) return how.RejectInAnyMode(in, out);
  out.SetInteger(static_cast<std::int64_t>(*value));
}

void ConvertAsItIs(Cell in, Slot out, const Conversion& /*how*/) { out.Set(in); }

void ConvertInner(Cell in, Slot out, const Conversion& how) {
  if (in.is_null()) return out.SetNull();
  FindConverter(in.type(), out.type())(in, out, how);
}

void ConvertArray(Cell in, Slot out, const Conversion& how) {
  out.Begin();
  for (std::size_t i = 0; i < in.size(); ++i) ConvertInner(in.element(i), out.Append(), how);
}

void ConvertStruct(Cell in, Slot out, const Conversion& how) {
  for (std::size_t i = 0; i < in.type().children.size(); ++i)
    ConvertInner(in.field(i), out.field(i), how);
}

void ConvertMap(Cell in, Slot out, const Conversion& how) {
  out.Begin();
  for (std::size_t i = 0; i < in.size(); ++i) {
    const auto [key, value] = out.AppendEntry();
    ConvertInner(in.key(i), key, how);
    ConvertInner(in.value(i), value, how);
  }
}

Converter FindNestedConverter(const SqlType& from, const SqlType& to) {
  if (from.kind != to.kind || from.children.size() != to.children.size()) return nullptr;
  if (to.kind == Kind::kArray) return ConvertArray;
  return to.kind == Kind::kMap ? ConvertMap : ConvertStruct;
}

Converter FindExactConverter(const SqlType& from, const SqlType& to) {
  if (to.is_numeric() || to.kind == Kind::kBoolean) return ConvertFromExact;
  if (to.kind == Kind::kTimestamp) return ConvertExactToTimestamp;
  if (to.is_interval() && from.is_numeric()) return ConvertExactToInterval;
  return to.kind == Kind::kBinary && from.is_integral() ? ConvertIntegerToBinary : nullptr;
}

std::string RejectionText(Cell in, const SqlType& to, const Conversion& how) {
  std::string text;
  AppendCellText(in, {}, text);
  const bool is_text = in.type().kind == Kind::kString;
  const std::string value =
      fmt::format("the {} {}", ToString(in.type()), is_text ? Quote(text) : text);
  if (how.column.empty()) return fmt::format("cannot cast {} to {}", value, ToString(to));
  return fmt::format("cannot write {} to column {}: it does not fit {}", value, how.column,
                     ToString(to));
}

}  // namespace

void Conversion::Reject(Cell in, Slot out) const {
  if (!column.empty()) return out.Fail(RejectionText(in, out.type(), *this));
  out.Invalid([&] { return RejectionText(in, out.type(), *this); });
}

void Conversion::RejectInAnyMode(Cell in, Slot out) const {
  if (is_strict && out.is_lenient()) return out.SetNull();
  out.Fail(RejectionText(in, out.type(), *this));
}

Converter FindConverter(const SqlType& from, const SqlType& to) {
  if (from == to || from.kind == Kind::kNull) return ConvertAsItIs;
  if (to.kind == Kind::kString) return ConvertToText;
  if (from.is_nested() || to.is_nested()) return FindNestedConverter(from, to);
  const bool is_to_quantity = to.is_numeric() || to.kind == Kind::kBoolean;
  switch (from.kind) {
    case Kind::kString:
      return to.kind == Kind::kNull ? nullptr : ConvertFromText;
    case Kind::kBinary:
      return nullptr;
    case Kind::kFloat:
    case Kind::kDouble:
      return is_to_quantity || to.kind == Kind::kTimestamp ? ConvertFromReal : nullptr;
    case Kind::kDate:
      return is_to_quantity || to.is_time() ? ConvertFromDate : nullptr;
    case Kind::kTimestampNtz:
      return to.is_time() ? ConvertFromWallClock : nullptr;
    case Kind::kTimestamp:
      return is_to_quantity || to.is_time() ? ConvertFromTimestamp : nullptr;
    case Kind::kYearMonth:
    case Kind::kDayTime:
      return to.kind == from.kind || (to.is_numeric() && !to.is_floating()) ? ConvertFromInterval
                                                                            : nullptr;
    default:
      return FindExactConverter(from, to);
  }
}

}  // namespace skep::query
