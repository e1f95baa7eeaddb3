#include "skep/format/text/value_writer.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <ranges>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/util/base64.h>
#include <arrow/util/bit_util.h>
#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/format/text/spelling.h"
#include "skep/rows/utf8.h"

namespace skep {
namespace {

using enum TypeKind;

// 0001-01-01 and 9999-12-31.
constexpr std::int64_t kFirstDay = -719'162;
constexpr std::int64_t kLastDay = 2'932'896;
constexpr std::string_view kOtherFormat = "store the table as Parquet or ORC";

bool IsString(TypeKind kind) { return kind == kString || kind == kVarchar || kind == kChar; }
bool IsLineEnd(char byte) { return byte == '\n' || byte == '\r'; }

// The bytes that the text of such a value may have. Readers undo escapes only in strings.
std::string_view AlphabetOf(TypeKind kind) {
  switch (kind) {
    case kBoolean:
      return "truefals";
    case kTinyInt:
    case kSmallInt:
    case kInt:
    case kBigInt:
    case kDate:
      return "0123456789-";
    case kDecimal:
      return "0123456789-.";
    case kFloat:
    case kDouble:
      return "0123456789-.ENaInfity";
    case kTimestamp:
    case kTimestampNtz:
      return "0123456789-.: ";
    case kBinary:
      return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    default:
      return "";
  }
}

// Whether a reader would pass over all of `text`, and no further.
bool StaysWhole(std::string_view text, std::string_view ends, std::optional<char> escape) {
  if (std::ranges::any_of(text, IsLineEnd)) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (ends.contains(text[i])) return false;
    if (text[i] == escape) ++i;
    if (i == text.size()) return false;
  }
  return true;
}

std::string EndsOfField(std::string ends, char separator, bool last, const TextDialect& dialect) {
  if (!last || !dialect.last_field_takes_rest) ends += separator;
  return ends;
}

template <typename T>
T ValueAt(const arrow::ArrayData& array, std::int64_t index) {
  T value;
  std::memcpy(&value, array.buffers[1]->data() + ((array.offset + index) * sizeof value),
              sizeof value);
  return value;
}

std::string_view BytesAt(const arrow::ArrayData& array, std::int64_t index,
                         std::int64_t count = 1) {
  const auto begin = ValueAt<std::int32_t>(array, index);
  const auto end = ValueAt<std::int32_t>(array, index + count);
  if (begin == end) return {};
  return {array.buffers[2]->data_as<char>() + begin, static_cast<std::size_t>(end - begin)};
}

bool IsNull(const arrow::ArrayData& array, std::int64_t index) {
  const auto& validity = array.buffers[0];
  return validity && !arrow::bit_util::GetBit(validity->data(), array.offset + index);
}

template <typename T>
char* SpellWhole(const arrow::ArrayData& array, std::int64_t index, char* out) {
  return std::to_chars(out, out + kLongestNumberText, ValueAt<T>(array, index)).ptr;
}

}  // namespace

ValueWriter ValueWriter::ForColumn(const std::vector<Field>& columns, std::size_t index,
                                   const TextDialect& dialect, const TimeZone& zone) {
  const bool last = index + 1 == columns.size();
  std::string ends = EndsOfField("\n\r", dialect.separators[0], last, dialect);
  return {columns[index].name, columns[index].type, 1, std::move(ends), dialect, zone};
}

ValueWriter::ValueWriter(std::string name, const Type& type, std::size_t level, std::string ends,
                         const TextDialect& dialect, const TimeZone& zone)
    : name_(std::move(name)),
      type_(&type),
      level_(level),
      ends_(std::move(ends)),
      dialect_(&dialect),
      zone_(&zone),
      null_fits_(StaysWhole(dialect.null, ends_, dialect.escape)) {
  special_ = ends_;
  if (dialect.escape) special_ += *dialect.escape;
  for (const char byte : special_) {
    // After the escape character, "n" and "r" stand for the line ends.
    const bool escapes =
        IsLineEnd(byte) ? dialect.escapes_line_ends && !ends_.contains('n') && !ends_.contains('r')
                        : dialect.escape && byte != 'n' && byte != 'r';
    treatments_[static_cast<unsigned char>(byte)] =
        escapes ? Treatment::kEscape : Treatment::kRefuse;
    if (AlphabetOf(type.kind).contains(byte)) clashes_ += byte;
  }
  const bool may_spell_null =
      !dialect.null.empty() &&
      dialect.null.find_first_not_of(AlphabetOf(type.kind)) == std::string::npos;
  may_be_plain_ =
      !IsNested(type) && type.kind != kBinary && null_fits_ && clashes_.empty() && !may_spell_null;

  for (const Field& child : type.children) {
    const bool last = &child == &type.children.back();
    const char separator = dialect.separators[level];
    std::string child_ends =
        type.kind == kStruct ? EndsOfField(ends_, separator, last, dialect) : ends_ + separator;
    // Only the first key separator of an entry counts, so the value may have more of them.
    if (type.kind == kMap && !last) child_ends += dialect.separators[level + 1];
    children_.push_back({name_ + "." + child.name, child.type, LevelBelow(type, level),
                         std::move(child_ends), dialect, zone});
  }
}

bool ValueWriter::ArePlain(const arrow::ArrayData& array, std::int64_t begin,
                           std::int64_t count) const {
  if (!may_be_plain_) return false;
  if (count == 0) return true;
  const auto each_present = [&](const auto& holds) {
    return std::ranges::all_of(std::views::iota(begin, begin + count), [&](std::int64_t index) {
      return IsNull(array, index) || holds(index);
    });
  };
  if (IsTime(type_->kind))
    return each_present([&](std::int64_t index) { return CheckTime(array, index).has_value(); });
  if (!IsString(type_->kind)) return true;
  const std::string_view all = BytesAt(array, begin, count);
  return std::ranges::none_of(special_, [&](char byte) { return all.contains(byte); }) &&
         !all.contains(kByteOrderMark) &&
         ((!dialect_->null.empty() && !all.contains(dialect_->null)) ||
          each_present(
              [&](std::int64_t index) { return BytesAt(array, index) != dialect_->null; }));
}

void ValueWriter::WritePlain(const arrow::ArrayData& array, std::int64_t index,
                             ByteBuffer& out) const {
  if (IsNull(array, index)) {
    out.Append(dialect_->null);
  } else if (IsString(type_->kind)) {
    out.Append(BytesAt(array, index));
  } else {
    const char* const end = Spell(array, index, out.Reserve(kLongestNumberText));
    out.Resize(end - out.data());
  }
}

Result<void> ValueWriter::Write(const arrow::ArrayData& array, std::int64_t index,
                                std::string& out) const {
  if (IsNull(array, index)) {
    if (!null_fits_) {
      return Refuse("NULL", fmt::format("its text, {}, holds a delimiter", Quote(dialect_->null)),
                    "create the table with another NULL DEFINED AS");
    }
    out += dialect_->null;
    return {};
  }

  const std::size_t start = out.size();
  if (children_.empty()) {
    SKEP_TRY(WriteScalar(array, index, out));
  } else if (type_->kind == kStruct) {
    SKEP_TRY(WriteStruct(array, index, out));
  } else {
    SKEP_TRY(WriteCollection(array, index, out));
  }

  const std::string_view text = std::string_view(out).substr(start);
  if (text == dialect_->null) {
    if (children_.empty()) {
      return Refuse(Quote(text), "that is the table's text for NULL",
                    "create the table with another NULL DEFINED AS");
    }
    return Refuse(text.empty() ? "an empty value" : "a value that holds only a NULL",
                  "it would read back as NULL", std::string(kOtherFormat));
  }
  if (!clashes_.empty()) {
    const std::size_t clash = text.find_first_of(clashes_);
    if (clash != std::string_view::npos) return RefuseByte(text, text[clash]);
  }
  return {};
}

Result<void> ValueWriter::WriteScalar(const arrow::ArrayData& array, std::int64_t index,
                                      std::string& out) const {
  if (IsString(type_->kind)) return WriteString(BytesAt(array, index), out);
  if (type_->kind == kBinary) {
    out += arrow::util::base64_encode(BytesAt(array, index));
    return {};
  }
  SKEP_TRY(CheckTime(array, index));
  std::array<char, kLongestNumberText> text{};
  out.append(text.data(), Spell(array, index, text.data()));
  return {};
}

char* ValueWriter::Spell(const arrow::ArrayData& array, std::int64_t index, char* out) const {
  static_assert(kLongestTimeText <= kLongestNumberText);
  switch (type_->kind) {
    case kBoolean: {
      const bool value = arrow::bit_util::GetBit(array.buffers[1]->data(), array.offset + index);
      std::copy_n(value ? "true" : "false", 5, out);
      return out + (value ? 4 : 5);
    }
    case kTinyInt:
      return SpellWhole<std::int8_t>(array, index, out);
    case kSmallInt:
      return SpellWhole<std::int16_t>(array, index, out);
    case kInt:
      return SpellWhole<std::int32_t>(array, index, out);
    case kBigInt:
      return SpellWhole<std::int64_t>(array, index, out);
    case kFloat:
      return SpellFloating(ValueAt<float>(array, index), out);
    case kDouble:
      return SpellFloating(ValueAt<double>(array, index), out);
    case kDecimal:
      return SpellDecimal(ValueAt<Int128>(array, index), type_->scale, out);
    case kDate:
      return SpellDate(ValueAt<std::int32_t>(array, index), out);
    case kTimestamp:
      return SpellLocalTime(zone_->ToLocal(ValueAt<std::int64_t>(array, index)), out);
    default:
      Check(type_->kind == kTimestampNtz, "the type has a fixed width");
      return SpellLocalTime(ValueAt<std::int64_t>(array, index), out);
  }
}

Result<void> ValueWriter::WriteString(std::string_view text, std::string& out) const {
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char byte = text[i];
    const Treatment treatment = treatments_[static_cast<unsigned char>(byte)];
    if (treatment == Treatment::kCopy) continue;
    if (treatment == Treatment::kRefuse) return RefuseByte(text, byte);
    out += text.substr(copied, i - copied);
    out += *dialect_->escape;
    if (IsLineEnd(byte)) {
      out += byte == '\n' ? 'n' : 'r';
    } else {
      out += byte;
    }
    copied = i + 1;
  }
  out += text.substr(copied);
  return {};
}

Result<void> ValueWriter::CheckTime(const arrow::ArrayData& array, std::int64_t index) const {
  if (type_->kind == kDate && !IsWithinYears(ValueAt<std::int32_t>(array, index)))
    return Refuse("a date", "its year is not within 1 to 9999", std::string(kOtherFormat));
  if (type_->kind != kTimestamp) return {};
  const auto instant = ValueAt<std::int64_t>(array, index);
  // The first test keeps the zone's arithmetic from overflowing.
  const std::int64_t day = FloorDivide(instant, kMicrosPerDay);
  const std::int64_t local =
      day < kFirstDay - 1 || day > kLastDay + 1 ? instant : zone_->ToLocal(instant);
  if (local < kFirstDay * kMicrosPerDay || local >= (kLastDay + 1) * kMicrosPerDay) {
    return Refuse("a time", fmt::format("its year in {} is not within 1 to 9999", zone_->name()),
                  std::string(kOtherFormat));
  }
  if (zone_->ToInstant(local) != instant) {
    return Refuse(
        FormatLocalTime(instant) + " UTC",
        fmt::format("clocks in {} showed {} twice, and it would read back as the first time",
                    zone_->name(), FormatLocalTime(local)),
        "use a --timezone with a fixed offset, or store the table as Parquet");
  }
  return {};
}

Result<void> ValueWriter::WriteStruct(const arrow::ArrayData& array, std::int64_t index,
                                      std::string& out) const {
  for (std::size_t i = 0; i < children_.size(); ++i) {
    if (i > 0) SKEP_TRY(WriteSeparator(level_, out));
    SKEP_TRY(children_[i].Write(*array.child_data[i], array.offset + index, out));
  }
  return {};
}

Result<void> ValueWriter::WriteCollection(const arrow::ArrayData& array, std::int64_t index,
                                          std::string& out) const {
  const auto begin = ValueAt<std::int32_t>(array, index);
  const auto end = ValueAt<std::int32_t>(array, index + 1);
  const arrow::ArrayData& items = *array.child_data[0];
  const std::size_t start = out.size();
  for (std::int64_t item = begin; item < end; ++item) {
    if (item > begin) SKEP_TRY(WriteSeparator(level_, out));
    if (type_->kind == kArray) {
      SKEP_TRY(children_[0].Write(items, item, out));
      continue;
    }
    SKEP_TRY(children_[0].Write(*items.child_data[0], items.offset + item, out));
    SKEP_TRY(WriteSeparator(level_ + 1, out));
    SKEP_TRY(children_[1].Write(*items.child_data[1], items.offset + item, out));
  }
  if (end > begin && out.size() == start) {
    return Refuse("an array whose only element has no text", "it would read back as empty",
                  std::string(kOtherFormat));
  }
  return {};
}

Result<void> ValueWriter::WriteSeparator(std::size_t level, std::string& out) const {
  const char separator = dialect_->separators[level];
  if (treatments_[static_cast<unsigned char>(separator)] != Treatment::kCopy ||
      (level > level_ && separator == dialect_->separators[level_])) {
    return Refuse("a value of several parts",
                  fmt::format("the delimiter between them, {}, has another meaning too",
                              Quote({&separator, 1})),
                  "create the table with delimiters that all differ");
  }
  out += separator;
  return {};
}

Failure ValueWriter::Refuse(std::string_view value, std::string_view why, std::string hint) const {
  return Fail(ErrorCode::kBadInput,
              fmt::format("cannot write {} to column {} ({}) of a text table: {}", value, name_,
                          ToString(*type_), why),
              std::move(hint));
}

Failure ValueWriter::RefuseByte(std::string_view text, char byte) const {
  if (IsLineEnd(byte)) {
    return Refuse(Quote(text), "it holds a line break",
                  R"(create the table with ESCAPED BY '\\' and )"
                  "TBLPROPERTIES ('serialization.escape.crlf'='true')");
  }
  return Refuse(Quote(text), "it holds the delimiter " + Quote({&byte, 1}),
                IsString(type_->kind) && !dialect_->escape
                    ? R"(create the table with ESCAPED BY '\\', or with another delimiter)"
                    : "create the table with another delimiter");
}

}  // namespace skep
