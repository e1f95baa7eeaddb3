#include "skep/write/key_speller.h"

#include <array>
#include <cstring>

#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/text/spelling.h"
#include "skep/rows/column/column_builder.h"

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

std::string Spell(const Type& type, std::string_view stored, const TimeZone& zone) {
  std::array<char, kLongestNumberText> text{};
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
      return {text.data(), SpellFloating(Load<float>(stored), text.data())};
    case TypeKind::kDouble:
      return {text.data(), SpellFloating(Load<double>(stored), text.data())};
    case TypeKind::kDecimal:
      return {text.data(), SpellDecimal(Load<Int128>(stored), type.scale, text.data())};
    case TypeKind::kDate:
      return FormatDate(Load<std::int32_t>(stored));
    case TypeKind::kTimestamp:
      return FormatLocalTime(zone.ToLocal(Load<std::int64_t>(stored)));
    case TypeKind::kTimestampNtz:
      return FormatLocalTime(Load<std::int64_t>(stored));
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
  ColumnBuilder column(key.type, times, key.name);
  if (const ValueFault fault = column.AppendText(text); fault != ValueFault::kNone) {
    return Failure(DescribeFault(fault, CannotUse(key, text), text, times.options(), key.name));
  }
  if (key.type.kind == TypeKind::kTimestamp &&
      !IsWithinYears(FloorDivide(times.zone().ToLocal(Load<std::int64_t>(column.BytesAt(0))),
                                 kMicrosPerDay))) {
    return refuse("in " + times.zone().name() + " it is outside the years 0001 to 9999");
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
