#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "skep/rows/column/byte_buffer.h"
#include "skep/rows/column/plain_numbers.h"
#include "skep/rows/column/time_parser.h"
#include "skep/rows/column/value_fault.h"
#include "skep/schema/type.h"

namespace arrow {
struct ArrayData;
}  // namespace arrow

namespace skep {

// Collects the values of one column, from any text format, as the Arrow array that rows.h gives
// its type. `type` and `times` must outlive it.
class ColumnBuilder {
 public:
  // `name` is dotted, and empty for a row. It chooses among the formats of `times`.
  ColumnBuilder(const Type& type, const TimeParser& times, std::string_view name = {});

  const Type& type() const { return *type_; }
  const TimeParser& times() const { return *times_; }
  std::int64_t length() const { return length_; }
  std::int64_t null_count() const { return null_count_; }
  // One for each of the type's children.
  std::vector<ColumnBuilder>& children() { return children_; }

  // Makes room for this many values, where the size is known.
  void Reserve(std::int64_t count);

  void AppendNull();
  // Converts valid UTF-8 to the column's scalar type; BINARY is Base64. A fault adds nothing.
  ValueFault AppendText(std::string_view text) {
    return kind_ == TypeKind::kString ? AppendBytes(text, 0) : AppendConverted(text);
  }
  // A shortcut for AppendText, for the spellings of plain_numbers.h, "true" and "false". This and
  // the next read kPlainPaddingBytes, and add nothing if they are false.
  [[gnu::always_inline]] bool TryAppendLiteral(std::string_view text) {
    if (kind_ == TypeKind::kBigInt || kind_ == TypeKind::kInt) {
      std::int64_t number = 0;
      return ReadPlainInteger(text, number) && TryAppendInteger(number);
    }
    if (kind_ == TypeKind::kDouble) {
      double number = 0;
      if (!ReadPlainDouble(text, number)) return false;
      AppendStored(number);
      return true;
    }
    // Without a branch on which of the two it is.
    const std::size_t is_false = text.size() - 4;
    constexpr std::array<const char*, 2> kEnds = {"true", "alse"};
    if (kind_ != TypeKind::kBoolean || is_false > 1 || text.front() != "tf"[is_false] ||
        !SameBytes({text.data() + is_false, 4}, {kEnds[is_false], 4}))
      return false;
    AppendStored(is_false == 0);
    return true;
  }
  // The same for short text in a STRING column.
  [[gnu::always_inline]] bool TryAppendString(std::string_view text) {
    const std::size_t end = values_.size() + text.size();
    if (kind_ != TypeKind::kString || text.size() > kPlainPaddingBytes ||
        !std::in_range<std::int32_t>(end))
      return false;
    std::memcpy(values_.Reserve(kPlainPaddingBytes), text.data(), kPlainPaddingBytes);
    values_.Resize(end);
    offsets_.Push(static_cast<std::int32_t>(end));
    ++length_;
    return true;
  }
  // Spares an INT or BIGINT column the text. Otherwise, or out of range, adds nothing and is false.
  [[gnu::always_inline]] bool TryAppendInteger(std::int64_t number) {
    if (kind_ == TypeKind::kBigInt) {
      values_.Push(number);
    } else if (kind_ == TypeKind::kInt && std::in_range<std::int32_t>(number)) {
      values_.Push(static_cast<std::int32_t>(number));
    } else {
      return false;
    }
    ++length_;
    return true;
  }
  // Adds a value that is known to fit, in the form that rows.h gives a type of fixed width.
  template <typename T>
  [[gnu::always_inline]] void AppendStored(T value) {
    values_.Push(value);
    ++length_;
  }
  // For BINARY: the bytes themselves.
  ValueFault AppendBinary(std::string_view bytes) { return AppendBytes(bytes, 0); }
  // Adds an array, map or struct, made of what the children were given since the one before.
  void AppendNested();
  // Takes back the values from `length` on, and what the children were given for one more.
  void Truncate(std::int64_t length);

  // The stored form of a scalar. Equal values have equal bytes.
  std::string_view BytesAt(std::int64_t index) const;
  // Appends bytes that are equal only for equal values, of any type. A map's order counts.
  void AppendIdentity(std::int64_t index, std::string& out) const;

  // Called once, last.
  std::shared_ptr<arrow::ArrayData> Finish();

 private:
  ValueFault AppendConverted(std::string_view text);
  template <typename T>
  ValueFault Keep(ValueFault fault, const T& value);
  template <typename T>
  ValueFault AppendWhole(std::string_view text);
  template <typename T>
  ValueFault AppendFloating(std::string_view text);
  ValueFault AppendBoolean(std::string_view text);
  ValueFault AppendDecimal(std::string_view text);
  ValueFault AppendBytes(std::string_view bytes, std::size_t padding);
  ValueFault AppendBounded(std::string_view text);
  ValueFault AppendBase64(std::string_view text);
  ValueFault AppendDate(std::string_view text);
  ValueFault AppendTimestamp(std::string_view text);

  const Type* type_;
  TypeKind kind_;
  const TimeParser* times_;
  std::size_t width_;  // Of one value, or 0 if that varies. A boolean is a byte until Finish.
  std::int64_t length_ = 0;
  std::int64_t null_count_ = 0;
  ByteBuffer validity_;  // Reaches only as far as the last NULL, so other values cost it nothing.
  ByteBuffer offsets_;
  ByteBuffer values_;
  std::vector<ColumnBuilder> children_;
};

}  // namespace skep
