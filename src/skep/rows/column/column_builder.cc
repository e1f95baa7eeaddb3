#include "skep/rows/column/column_builder.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/base64.h>
#include <arrow/util/bit_util.h>

#include "skep/base/text.h"
#include "skep/rows/column/numbers.h"
#include "skep/rows/column/short_bytes.h"
#include "skep/rows/rows.h"

namespace skep {
namespace {

constexpr char kAllValid = '\xff';

std::size_t WidthOf(const Type& type) {
  if (type.kind == TypeKind::kBoolean) return 1;
  if (!type.children.empty()) return 0;
  return std::max(ArrowType(type)->byte_width(), 0);
}

std::uint8_t* Bits(ByteBuffer& buffer) { return reinterpret_cast<std::uint8_t*>(buffer.data()); }

// Each byte is 0 or 1.
ByteBuffer PackBits(std::string_view bytes) {
  ByteBuffer packed;
  packed.Fill(arrow::bit_util::BytesForBits(std::ssize(bytes)), 0);
  std::uint8_t* const bits = Bits(packed);
  std::size_t i = 0;
  for (; i + 8 <= bytes.size(); i += 8)
    bits[i / 8] = (short_bytes::Load<std::uint64_t>(&bytes[i]) * 0x0102040810204080U) >> 56U;
  for (; i < bytes.size(); ++i) bits[i / 8] |= bytes[i] << (i % 8);
  return packed;
}

}  // namespace

ColumnBuilder::ColumnBuilder(const Type& type, const TimeParser& times, std::string_view name)
    : type_(&type), kind_(type.kind), times_(&times.For(name)), width_(WidthOf(type)) {
  children_.reserve(type.children.size());
  const std::string prefix = name.empty() ? "" : std::string(name) + ".";
  for (const Field& child : type.children) {
    children_.emplace_back(child.type, times,
                           times.has_column_formats() ? prefix + child.name : "");
  }
  if (width_ == 0 && type.kind != TypeKind::kStruct) offsets_.Push<std::int32_t>(0);
}

void ColumnBuilder::Reserve(std::int64_t count) {
  if (kind_ == TypeKind::kStruct) {
    for (ColumnBuilder& child : children_) child.Reserve(count);
  } else if (width_ == 0) {
    offsets_.Reserve(count * sizeof(std::int32_t));
  } else {
    values_.Reserve(count * width_);
  }
}

void ColumnBuilder::AppendNull() {
  while (std::cmp_less_equal(validity_.size(), length_ / 8)) validity_.Push(kAllValid);
  arrow::bit_util::ClearBit(Bits(validity_), length_);
  if (kind_ == TypeKind::kStruct) {
    for (ColumnBuilder& child : children_) child.AppendNull();
  } else if (width_ == 0) {
    offsets_.Push(offsets_.At<std::int32_t>(length_));
  } else if (width_ == sizeof(std::int32_t)) {
    values_.Push<std::int32_t>(0);
  } else if (width_ == sizeof(std::int64_t)) {
    values_.Push<std::int64_t>(0);
  } else {
    values_.Fill(width_, 0);
  }
  ++null_count_;
  ++length_;
}

void ColumnBuilder::AppendNested() {
  if (kind_ != TypeKind::kStruct) {
    offsets_.Push(static_cast<std::int32_t>(children_.front().length()));
  }
  ++length_;
}

void ColumnBuilder::Truncate(std::int64_t length) {
  for (std::int64_t i = length; i < length_ && std::cmp_less(i / 8, validity_.size()); ++i) {
    if (!arrow::bit_util::GetBit(Bits(validity_), i)) --null_count_;
    arrow::bit_util::SetBit(Bits(validity_), i);
  }
  validity_.Resize(std::min<std::size_t>(validity_.size(), arrow::bit_util::BytesForBits(length)));
  length_ = length;
  std::int64_t inner = length;
  if (width_ > 0) {
    values_.Resize(length * width_);
  } else if (kind_ != TypeKind::kStruct) {
    offsets_.Resize((length + 1) * sizeof(std::int32_t));
    inner = offsets_.At<std::int32_t>(length);
    if (children_.empty()) values_.Resize(inner);
  }
  for (ColumnBuilder& child : children_) child.Truncate(inner);
}

template <typename T>
ValueFault ColumnBuilder::Keep(ValueFault fault, const T& value) {
  if (fault == ValueFault::kNone) {
    values_.Push(value);
    ++length_;
  }
  return fault;
}

template <typename T>
ValueFault ColumnBuilder::AppendWhole(std::string_view text) {
  std::int64_t number = 0;
  const ValueFault fault = ParseWhole(text, number);
  if (fault == ValueFault::kNone && !std::in_range<T>(number)) return ValueFault::kOutOfRange;
  return Keep(fault, static_cast<T>(number));
}

template <typename T>
ValueFault ColumnBuilder::AppendFloating(std::string_view text) {
  T number = 0;
  return Keep(ParseFloating(text, number), number);
}

ValueFault ColumnBuilder::AppendBoolean(std::string_view text) {
  if (SameBytes(text, "true")) return Keep(ValueFault::kNone, true);
  if (SameBytes(text, "false")) return Keep(ValueFault::kNone, false);
  const bool value = EqualsIgnoreCase(text, "true");
  if (!value && !EqualsIgnoreCase(text, "false")) return ValueFault::kNotBoolean;
  return Keep(ValueFault::kNone, value);
}

ValueFault ColumnBuilder::AppendDecimal(std::string_view text) {
  Int128 scaled = 0;
  return Keep(ParseScaled(text, type_->precision, type_->scale, scaled), scaled);
}

ValueFault ColumnBuilder::AppendBytes(std::string_view bytes, std::size_t padding) {
  const std::size_t end = values_.size() + bytes.size() + padding;
  if (end > std::numeric_limits<std::int32_t>::max()) return ValueFault::kColumnFull;
  values_.Append(bytes);
  if (padding > 0) values_.Fill(padding, ' ');
  offsets_.Push(static_cast<std::int32_t>(end));
  ++length_;
  return ValueFault::kNone;
}

ValueFault ColumnBuilder::AppendBounded(std::string_view text) {
  const auto characters = std::ranges::count_if(
      text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; });
  if (characters > type_->length) return ValueFault::kTooLong;
  return AppendBytes(text, kind_ == TypeKind::kChar ? type_->length - characters : 0);
}

ValueFault ColumnBuilder::AppendBase64(std::string_view text) {
  const arrow::Result<std::string> bytes = arrow::util::base64_decode(text);
  return bytes.ok() ? AppendBytes(*bytes, 0) : ValueFault::kNotBase64;
}

ValueFault ColumnBuilder::AppendDate(std::string_view text) {
  std::int32_t days = 0;
  return Keep(times_->ParseDate(text, days), days);
}

ValueFault ColumnBuilder::AppendTimestamp(std::string_view text) {
  std::int64_t micros = 0;
  return Keep(kind_ == TypeKind::kTimestamp ? times_->ParseInstant(text, micros)
                                            : times_->ParseWallClock(text, micros),
              micros);
}

ValueFault ColumnBuilder::AppendConverted(std::string_view text) {
  switch (kind_) {
    case TypeKind::kBoolean:
      return AppendBoolean(text);
    case TypeKind::kTinyInt:
      return AppendWhole<std::int8_t>(text);
    case TypeKind::kSmallInt:
      return AppendWhole<std::int16_t>(text);
    case TypeKind::kInt:
      return AppendWhole<std::int32_t>(text);
    case TypeKind::kBigInt:
      return AppendWhole<std::int64_t>(text);
    case TypeKind::kFloat:
      return AppendFloating<float>(text);
    case TypeKind::kDouble:
      return AppendFloating<double>(text);
    case TypeKind::kDecimal:
      return AppendDecimal(text);
    case TypeKind::kString:
      return AppendBytes(text, 0);
    case TypeKind::kVarchar:
    case TypeKind::kChar:
      return AppendBounded(text);
    case TypeKind::kBinary:
      return AppendBase64(text);
    case TypeKind::kDate:
      return AppendDate(text);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
      return AppendTimestamp(text);
    case TypeKind::kArray:
    case TypeKind::kMap:
    case TypeKind::kStruct:
      return ValueFault::kWrongKind;
  }
  std::unreachable();
}

std::string_view ColumnBuilder::BytesAt(std::int64_t index) const {
  if (width_ > 0) return values_.view().substr(index * width_, width_);
  const auto begin = offsets_.At<std::int32_t>(index);
  return values_.view().substr(begin, offsets_.At<std::int32_t>(index + 1) - begin);
}

void ColumnBuilder::AppendIdentity(std::int64_t index, std::string& out) const {
  if (std::cmp_less(index / 8, validity_.size()) &&
      (validity_.At<std::uint8_t>(index / 8) & (1U << (index % 8))) == 0) {
    out += '-';
    return;
  }
  if (!IsNested(*type_)) {
    out += std::to_string(BytesAt(index).size()) + ':';
    out += BytesAt(index);
    return;
  }
  const bool is_struct = kind_ == TypeKind::kStruct;
  const std::int64_t begin = is_struct ? index : offsets_.At<std::int32_t>(index);
  const std::int64_t end = is_struct ? index + 1 : offsets_.At<std::int32_t>(index + 1);
  out += '(';
  for (std::int64_t i = begin; i < end; ++i) {
    for (const ColumnBuilder& child : children_) child.AppendIdentity(i, out);
  }
  out += ')';
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::Finish() {
  const std::shared_ptr<arrow::DataType> arrow_type = ArrowType(*type_);
  arrow::BufferVector buffers(1);
  if (null_count_ > 0) {
    validity_.Fill(arrow::bit_util::BytesForBits(length_) - validity_.size(), kAllValid);
    buffers[0] = validity_.Finish();
  }
  if (offsets_.size() > 0) buffers.push_back(offsets_.Finish());
  if (kind_ == TypeKind::kBoolean) values_ = PackBits(values_.view());
  if (children_.empty() && kind_ != TypeKind::kStruct) buffers.push_back(values_.Finish());

  arrow::ArrayDataVector children;
  for (ColumnBuilder& child : children_) children.push_back(child.Finish());
  if (kind_ == TypeKind::kMap) {
    const std::int64_t entries = children.front()->length;
    children = {
        arrow::ArrayData::Make(arrow_type->field(0)->type(), entries, {nullptr}, children, 0)};
  }
  return arrow::ArrayData::Make(arrow_type, length_, std::move(buffers), std::move(children),
                                null_count_);
}

}  // namespace skep
