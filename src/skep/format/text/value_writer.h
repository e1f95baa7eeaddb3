#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/format/text/dialect.h"
#include "skep/rows/column/byte_buffer.h"
#include "skep/schema/time.h"
#include "skep/schema/type.h"

namespace arrow {
struct ArrayData;
}  // namespace arrow

namespace skep {

// Writes the values of one column, or of one place within it, as text that reads back as the same
// values. What it is made from must outlive it. Safe to call from any thread.
class ValueWriter {
 public:
  // For the column `index` of a row of `columns`.
  static ValueWriter ForColumn(const std::vector<Field>& columns, std::size_t index,
                               const TextDialect& dialect, const TimeZone& zone);

  // Appends one value. Fails with kBadInput if the text cannot hold it; `out` is then useless.
  Result<void> Write(const arrow::ArrayData& array, std::int64_t index, std::string& out) const;

  // Whether these values are surely scalars that need no escape, for which Write would succeed.
  bool ArePlain(const arrow::ArrayData& array, std::int64_t begin, std::int64_t count) const;
  // Does what Write does, for such a value.
  void WritePlain(const arrow::ArrayData& array, std::int64_t index, ByteBuffer& out) const;

 private:
  enum class Treatment : std::uint8_t { kCopy, kEscape, kRefuse };

  // `ends` are the bytes at which a reader would take the value to be over.
  ValueWriter(std::string name, const Type& type, std::size_t level, std::string ends,
              const TextDialect& dialect, const TimeZone& zone);

  Result<void> WriteScalar(const arrow::ArrayData& array, std::int64_t index,
                           std::string& out) const;
  Result<void> WriteString(std::string_view text, std::string& out) const;
  // For a type of fixed width, with room for kLongestNumberText bytes. A time must be checked.
  char* Spell(const arrow::ArrayData& array, std::int64_t index, char* out) const;
  Result<void> CheckTime(const arrow::ArrayData& array, std::int64_t index) const;
  Result<void> WriteStruct(const arrow::ArrayData& array, std::int64_t index,
                           std::string& out) const;
  Result<void> WriteCollection(const arrow::ArrayData& array, std::int64_t index,
                               std::string& out) const;
  Result<void> WriteSeparator(std::size_t level, std::string& out) const;

  Failure Refuse(std::string_view value, std::string_view why, std::string hint) const;
  Failure RefuseByte(std::string_view text, char byte) const;

  std::string name_;
  const Type* type_;
  std::size_t level_;
  std::string ends_;
  const TextDialect* dialect_;
  const TimeZone* zone_;
  std::array<Treatment, 256> treatments_{};  // Of each byte of a string.
  std::string clashes_;  // The bytes that a number, a time or Base64 may have, but not here.
  std::string special_;  // The bytes that are not just copied.
  bool null_fits_;
  bool may_be_plain_ = false;
  std::vector<ValueWriter> children_;
};

}  // namespace skep
