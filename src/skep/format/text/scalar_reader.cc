#include "skep/format/text/scalar_reader.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>

#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>
#include <simdjson.h>

#include "skep/base/text.h"
#include "skep/rows/utf8.h"
#include "skep/schema/time_text.h"

// Each Read function appends a value and says what it lacks, or appends nothing and gives kAll.
namespace skep {
namespace {

using enum TextLoss;

bool IsDigit(char byte) { return byte >= '0' && byte <= '9'; }

std::string_view Unsigned(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

TextLoss Append(std::string_view text, ColumnBuilder& column, TextLoss loss = kNothing) {
  return column.AppendText(text) == ValueFault::kNone ? loss : kAll;
}

// A fraction is dropped, and an exponent is not understood.
TextLoss ReadWhole(std::string_view text, ColumnBuilder& column) {
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  if (!std::ranges::all_of(Unsigned(whole), IsDigit) || !std::ranges::all_of(fraction, IsDigit)) {
    return kAll;
  }
  const bool exact = fraction.find_first_not_of('0') == std::string_view::npos;
  return Append(Unsigned(whole).empty() && !fraction.empty() ? "0" : whole, column,
                exact ? kNothing : kEnd);
}

// Java's syntax, which has one spelling for each special value, and allows "1.5f".
TextLoss ReadFloating(std::string_view text, ColumnBuilder& column) {
  const std::string_view magnitude = Unsigned(text);
  if (magnitude == "NaN" || magnitude == "Infinity") return Append(text, column);
  if (magnitude.empty() || (!IsDigit(magnitude[0]) && magnitude[0] != '.')) return kAll;
  if (std::string_view("fFdD").contains(text.back())) text.remove_suffix(1);
  const ValueFault fault = column.AppendText(text);
  if (fault != ValueFault::kOutOfRange) return fault == ValueFault::kNone ? kNothing : kAll;
  const bool huge = std::abs(std::strtod(std::string(text).c_str(), nullptr)) > 1;
  return Append(std::string(text.starts_with('-') ? "-" : "") + (huge ? "Infinity" : "0"), column,
                kEnd);
}

// Rounds half away from zero.
TextLoss ReadDecimal(std::string_view text, ColumnBuilder& column) {
  constexpr int kMostDigits = 76;
  const ValueFault fault = column.AppendText(text);
  if (fault != ValueFault::kInexact) return fault == ValueFault::kNone ? kNothing : kAll;
  // Digits this far down cannot change the result.
  if (text.find_first_of("eE") == std::string_view::npos) {
    text = text.substr(0, text.find('.') + column.type().scale + 2);
  }
  arrow::Decimal256 value;
  std::int32_t precision = 0;
  std::int32_t scale = 0;
  if (!arrow::Decimal256::FromString(text, &value, &precision, &scale).ok()) return kAll;
  const int excess = scale - column.type().scale;
  if (excess > precision) return Append("0", column, kEnd);
  if (precision > kMostDigits || excess < 0) return kAll;
  // Digit by digit, as Arrow's division by a long number can come out one too small.
  for (int i = 1; i < excess; ++i) value = value.ReduceScaleBy(1, /*round=*/false);
  const arrow::Decimal256 rounded = value.ReduceScaleBy(std::min(excess, 1));
  return Append(rounded.ToIntegerString() + "e-" + std::to_string(column.type().scale), column,
                kEnd);
}

TextLoss ReadString(std::string_view text, ColumnBuilder& column) {
  TextLoss loss = kNothing;
  if (column.type().kind != TypeKind::kString) {
    int room = column.type().length;
    const auto* end = std::ranges::find_if(
        text, [&](char byte) { return !ContinuesCharacter(byte) && room-- == 0; });
    if (std::any_of(end, text.end(), [](char byte) { return byte != ' '; })) loss = kEnd;
    text = {text.begin(), end};
  }
  return Append(text, column, simdjson::validate_utf8(text) ? loss : kNotUtf8);
}

// In the standard alphabet and with padding; nothing if `text` has a byte that no Base64 has.
std::optional<std::string> TidyBase64(std::string_view text) {
  std::string tidy;
  bool padded = false;
  for (char byte : text) {
    if (byte == '-') byte = '+';
    if (byte == '_') byte = '/';
    const bool letter = (byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z');
    if (letter || IsDigit(byte) || byte == '+' || byte == '/') {
      if (!padded) tidy += byte;
    } else if (byte == '=') {
      padded = true;
    } else if (byte != ' ' && byte != '\t') {
      return std::nullopt;
    }
  }
  if (tidy.size() % 4 == 1) tidy.pop_back();
  if (tidy.empty()) return std::nullopt;
  return tidy.append((4 - (tidy.size() % 4)) % 4, '=');
}

// What does not look like Base64 stands for itself.
TextLoss ReadBinary(std::string_view text, ColumnBuilder& column) {
  const std::optional<std::string> tidy = TidyBase64(text);
  return Append(tidy ? *tidy : arrow::util::base64_encode(text), column);
}

// Three numbers, of which the first has `first_digits` digits at most and the others two.
bool TakeTriple(std::string_view& text, std::size_t first_digits, char separator) {
  int number = 0;
  return TakeDigits(text, 1, first_digits, number) && TakeChar(text, separator) &&
         TakeDigits(text, 1, 2, number) && TakeChar(text, separator) &&
         TakeDigits(text, 1, 2, number);
}

TextLoss ReadDate(std::string_view text, ColumnBuilder& column) {
  std::string_view rest = text;
  return TakeTriple(rest, 4, '-') && rest.empty() ? Append(text, column) : kAll;
}

TextLoss ReadTimestamp(std::string_view text, ColumnBuilder& column) {
  std::string_view rest = text;
  TimeReading reading;
  if (!TakeTriple(rest, 4, '-') || !TakeChar(rest, ' ') || !TakeTriple(rest, 2, ':') ||
      (TakeChar(rest, '.') && !TakeFraction(rest, 9, reading)) || !rest.empty()) {
    return kAll;
  }
  return Append(text, column, reading.beyond_micros ? kNanoseconds : kNothing);
}

TextLoss Read(std::string_view text, ColumnBuilder& column) {
  switch (column.type().kind) {
    case TypeKind::kBoolean:
      return Append(text, column);
    case TypeKind::kTinyInt:
    case TypeKind::kSmallInt:
    case TypeKind::kInt:
    case TypeKind::kBigInt:
      return ReadWhole(text, column);
    case TypeKind::kFloat:
    case TypeKind::kDouble:
      return ReadFloating(Trim(text), column);
    case TypeKind::kDecimal:
      return ReadDecimal(Trim(text), column);
    case TypeKind::kBinary:
      return ReadBinary(text, column);
    case TypeKind::kDate:
      return ReadDate(text, column);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
      return ReadTimestamp(Trim(text), column);
    default:
      return ReadString(text, column);
  }
}

}  // namespace

TextLoss AppendAsHiveReads(std::string_view text, ColumnBuilder& column) {
  const TextLoss loss = Read(text, column);
  if (loss != kAll) return loss;
  column.AppendNull();
  return text.empty() ? kNothing : kAll;
}

}  // namespace skep
