#include "skep/merge/parquet/cells.h"

#include <array>

#include <parquet/schema.h>

#include "skep/merge/parquet/physical_type.h"

namespace skep::parquet_merge {
namespace {

using short_bytes::Load;
using sorting::KeyWriter;
using sorting::TakeValue;

constexpr std::size_t kLengthBytes = sizeof(std::uint32_t);

template <typename Tag>
void TakeTypedCells(const parquet::ColumnDescriptor& column, std::span<const char*> cursors,
                    const std::function<void(const Batch&)>& use) {
  using Value = Tag::c_type;
  constexpr std::int64_t kMostLevels = 1024;
  // They are not cleared for each few rows.
  struct Room {
    std::array<Value, kMostLevels> values;
    std::array<std::int16_t, kMostLevels> definitions;
    std::array<std::int16_t, kMostLevels> repetitions;
  };
  thread_local const auto shared = std::make_unique<Room>();
  Room& room = *shared;
  const int highest = column.max_definition_level();
  const bool is_repeated = column.max_repetition_level() > 0;
  const int width = column.type_length();
  std::int64_t levels = 0;
  std::int64_t count = 0;
  const auto flush = [&] {
    use({.column = &column,
         .levels = std::exchange(levels, 0),
         .definitions = highest > 0 ? room.definitions.data() : nullptr,
         .repetitions = is_repeated ? room.repetitions.data() : nullptr,
         .count = std::exchange(count, 0),
         .values = reinterpret_cast<const std::byte*>(room.values.data())});
  };
  const auto take_entry = [&](const char* at) {
    const int level = TakeValue<std::uint8_t>(at);
    room.definitions[levels++] = static_cast<std::int16_t>(level);
    if (level == highest) {
      Value& value = room.values[count++];
      if constexpr (std::is_same_v<Tag, parquet::ByteArrayType>) {
        value.len = TakeValue<std::uint32_t>(at);
        value.ptr = reinterpret_cast<const std::uint8_t*>(std::exchange(at, at + value.len));
      } else if constexpr (std::is_same_v<Tag, parquet::FLBAType>) {
        value.ptr = reinterpret_cast<const std::uint8_t*>(std::exchange(at, at + width));
      } else {
        value = TakeValue<Value>(at);
      }
    }
    if (levels == kMostLevels) flush();
    return at;
  };
  for (const char*& at : cursors) {
    if (!is_repeated) at = take_entry(at);
    for (int mark = 0; is_repeated && (mark = TakeValue<std::uint8_t>(at)) != 0;) {
      room.repetitions[levels] = static_cast<std::int16_t>(mark - 1);
      at = take_entry(at);
    }
  }
  if (levels > 0) flush();
}

// Big-endian, in two's complement.
void AddDecimalKey(std::string_view bytes, KeyWriter& key) {
  unsigned __int128 value = !bytes.empty() && (bytes.front() & 0x80) != 0 ? -1 : 0;
  for (const unsigned char byte : bytes) value = (value << 8) | byte;
  key.Wide(static_cast<__int128>(value));
}

void AddInt96Key(std::string_view bytes, KeyWriter& key) {
  constexpr __int128 kNanosPerDay = 86'400'000'000'000;
  key.Wide((Load<std::int32_t>(&bytes[8]) * kNanosPerDay) + Load<std::int64_t>(bytes.data()));
}

template <typename Number>
void AddNumberKey(std::string_view bytes, KeyWriter& key) {
  const auto number = Load<Number>(bytes.data());
  if constexpr (std::is_floating_point_v<Number>) {
    key.Real(number);
  } else if constexpr (std::is_signed_v<Number>) {
    key.Signed(number);
  } else {
    key.Unsigned(number);
  }
}

void AddBytesKey(std::string_view bytes, KeyWriter& key) { key.Bytes(bytes); }

using ValueKey = void (*)(std::string_view, KeyWriter&);

ValueKey FindValueKey(const parquet::ColumnDescriptor& column) {
  const parquet::LogicalType& logical = *column.logical_type();
  const bool is_unsigned = column.sort_order() == parquet::SortOrder::UNSIGNED;
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
      return AddNumberKey<std::uint8_t>;
    case parquet::Type::INT32:
      return is_unsigned ? AddNumberKey<std::uint32_t> : AddNumberKey<std::int32_t>;
    case parquet::Type::INT64:
      return is_unsigned ? AddNumberKey<std::uint64_t> : AddNumberKey<std::int64_t>;
    case parquet::Type::INT96:
      return AddInt96Key;
    case parquet::Type::FLOAT:
      return AddNumberKey<float>;
    case parquet::Type::DOUBLE:
      return AddNumberKey<double>;
    default:
      if (logical.is_decimal()) return column.type_precision() <= 38 ? AddDecimalKey : nullptr;
      return is_unsigned ? AddBytesKey : nullptr;
  }
}

}  // namespace

void CellColumn::Clear() {
  bytes_.Resize(0);
  starts_.clear();
}

template <typename Tag>
void CellColumn::AddTyped(const Batch& batch) {
  constexpr bool kHasLength = std::is_same_v<Tag, parquet::ByteArrayType>;
  constexpr bool kIsFixed = std::is_same_v<Tag, parquet::FLBAType>;
  const auto* value = reinterpret_cast<const Tag::c_type*>(batch.values);
  const std::int16_t highest = batch.column->max_definition_level();
  const std::size_t width = kHasLength ? kLengthBytes
                            : kIsFixed ? batch.column->type_length()
                                       : sizeof *value;
  std::size_t most = (3 * batch.levels) + (width * batch.count);
  if constexpr (kHasLength) {
    for (std::int64_t i = 0; i < batch.count; ++i) most += value[i].len;
  }
  char* at = bytes_.Reserve(most);
  const char* const begin = bytes_.data();
  is_repeated_ = batch.repetitions != nullptr;
  for (std::int64_t i = 0; i < batch.levels; ++i) {
    if (!is_repeated_ || batch.repetitions[i] == 0) {
      if (is_repeated_ && !starts_.empty()) *at++ = 0;
      starts_.push_back(at - begin);
    }
    if (is_repeated_) *at++ = static_cast<char>(batch.repetitions[i] + 1);
    const std::int16_t level = batch.definitions != nullptr ? batch.definitions[i] : highest;
    *at++ = static_cast<char>(level);
    if (level != highest) continue;
    if constexpr (kHasLength) {
      std::memcpy(at, &value->len, kLengthBytes);
      CopyBytes(std::string_view(*value), at + kLengthBytes);
      at += value->len;
    } else if constexpr (kIsFixed) {
      CopyBytes({reinterpret_cast<const char*>(value->ptr), width}, at);
    } else {
      std::memcpy(at, value, sizeof *value);
    }
    at += width;
    ++value;
  }
  bytes_.Resize(at - begin);
}

void CellColumn::Add(const Batch& batch) {
  // A damaged page can have any level, and cells are read without checks.
  const auto check = [&](const std::int16_t* levels, int highest) {
    if (levels == nullptr) return;
    const auto [least, greatest] = std::ranges::minmax(std::span(levels, batch.levels));
    if (least < 0 || greatest > highest) throw parquet::ParquetException("a level is impossible");
  };
  check(batch.definitions, batch.column->max_definition_level());
  check(batch.repetitions, batch.column->max_repetition_level());
  VisitPhysical(batch.column->physical_type(), [&]<typename Tag>(Tag) { AddTyped<Tag>(batch); });
}

void CellColumn::End() {
  if (is_repeated_) bytes_.Push('\0');
  starts_.push_back(bytes_.size());
}

CellKey MakeCellKey(const parquet::ColumnDescriptor& column) {
  const ValueKey add = FindValueKey(column);
  if (add == nullptr || column.max_repetition_level() > 0) return nullptr;
  const std::size_t start =
      column.physical_type() == parquet::Type::BYTE_ARRAY ? 1 + kLengthBytes : 1;
  return [add, start](std::string_view cell, KeyWriter& key) {
    if (cell.size() == 1) return key.Null();
    add(cell.substr(start), key);
  };
}

void TakeCells(const parquet::ColumnDescriptor& column, std::span<const char*> cursors,
               const std::function<void(const Batch&)>& use) {
  VisitPhysical(column.physical_type(),
                [&]<typename Tag>(Tag) { TakeTypedCells<Tag>(column, cursors, use); });
}

}  // namespace skep::parquet_merge
