#include "skep/write/key_speller.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/column/column_builder.h"
#include "skep/format/column/numbers.h"

namespace skep {
namespace {

// The longest file name on local disks and, by default, on HDFS.
constexpr std::size_t kMostSegmentBytes = 255;

template <typename T>
T Load(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

// As Java's toString: "1.0", "0.001", "1.0E10".
template <typename T>
std::string SpellFloating(T number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  const bool plain = number == 0 || (std::abs(number) >= T{1e-3} && std::abs(number) < T{1e7});
  std::string text(32, ' ');
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  text.resize(std::to_chars(text.data(), text.data() + text.size(), number, format).ptr -
              text.data());
  const std::size_t e = text.find('e');
  std::string digits = text.substr(0, e);
  if (!digits.contains('.')) digits += ".0";
  return plain ? digits : fmt::format("{}E{}", digits, std::stoi(text.substr(e + 1)));
}

// Never with an exponent.
std::string SpellDecimal(Int128 scaled, int scale) {
  std::string text = fmt::format("{:0{}}", scaled < 0 ? -scaled : scaled, scale + 1);
  if (scale > 0) text.insert(text.size() - scale, ".");
  return scaled < 0 ? "-" + text : text;
}

std::string Spell(const Type& type, std::string_view stored, const TimeZone& zone) {
  switch (type.kind) {
    case TypeKind::kBoolean:
      return Load<bool>(stored) ? "true" : "false";
    case TypeKind::kTinyInt:
      return std::to_string(Load<std::int8_t>(stored));
    case TypeKind::kSmallInt:
      return std::to_string(Load<std::int16_t>(stored));
    case TypeKind::kInt:
      return std::to_string(Load<std::int32_t>(stored));
    case TypeKind::kBigInt:
      return std::to_string(Load<std::int64_t>(stored));
    case TypeKind::kFloat:
      return SpellFloating(Load<float>(stored));
    case TypeKind::kDouble:
      return SpellFloating(Load<double>(stored));
    case TypeKind::kDecimal:
      return SpellDecimal(Load<Int128>(stored), type.scale);
    case TypeKind::kDate:
      return FormatDate(Load<std::int32_t>(stored));
    case TypeKind::kTimestamp:
      return FormatLocalTime(zone.ToLocal(Load<std::int64_t>(stored)));
    default:
      return std::string(stored);
  }
}

std::string CannotUse(const Field& key, std::string_view text) {
  return fmt::format("cannot use {} for partition key {} ({})", Quote(text), key.name,
                     ToString(key.type));
}

}  // namespace

Result<PartitionValue> SpellKeyValue(const Field& key, std::string_view text,
                                     const TimeParser& times) {
  if (text.empty()) return PartitionValue();
  const auto refuse = [&](std::string_view why) {
    return Fail(ErrorCode::kBadInput, fmt::format("{}: {}", CannotUse(key, text), why));
  };
  ColumnBuilder column(key.type, times);
  if (const ValueFault fault = column.AppendText(text); fault != ValueFault::kNone) {
    return Failure(DescribeFault(fault, CannotUse(key, text), text, times.options()));
  }
  std::string value = Spell(key.type, column.BytesAt(0), times.zone());

  arrow::util::InitializeUTF8();
  if (!arrow::util::ValidateUTF8(value)) return refuse("it is not UTF-8");
  if (value.contains('\0')) return refuse("it holds a NUL byte");
  const std::string segment = PartitionSegment(key.name, value);
  if (segment == PartitionSegment(key.name, std::nullopt))
    return refuse("that name stands for NULL");
  if (segment.size() > kMostSegmentBytes) {
    return refuse(
        fmt::format("the directory's name would be longer than {} bytes", kMostSegmentBytes));
  }
  return PartitionValue(std::move(value));
}

}  // namespace skep
