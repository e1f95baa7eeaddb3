#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "skep/rows/column/short_bytes.h"

namespace skep {

// Numbers distinct values in the order of their first appearance. Values are told apart by their
// bits, so that -0.0 and NaN survive. Strings are not copied.
template <typename Value>
class ValueDictionary {
 public:
  ValueDictionary() = default;
  // With room for so many entries.
  explicit ValueDictionary(std::size_t entries) {
    while (IsCrowded(entries)) Grow();
    keys_.reserve(entries);
    entries_.reserve(entries);
  }

  std::span<const Value> entries() const { return entries_; }
  // For pointing an entry at a lasting copy of its string.
  std::span<Value> entries() { return entries_; }

  // Writes each value's number to `indices`.
  void Insert(std::span<const Value> values, std::uint32_t* indices) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!kIsString && slots_.size() > kCachedSlots) Prefetch(values.subspan(i));
      const Value value = values[i];
      const Key key = KeyOf(value);
      std::size_t slot = FirstSlot(key);
      while (slots_[slot] != kFree && !Matches(slots_[slot], key, value)) slot = NextSlot(slot);
      *indices++ = slots_[slot] != kFree ? slots_[slot] : Add(slot, key, value);
    }
  }

 private:
  static constexpr bool kIsString = std::is_same_v<Value, std::string_view>;
  static constexpr std::uint32_t kFree = ~std::uint32_t{0};
  static constexpr std::size_t kLongestExactKey = 16;
  static constexpr std::size_t kCachedSlots = 32 * 1024;

  // Equal for equal values, and different for different ones unless they are long strings.
  using Key = std::array<std::uint64_t, kIsString ? 3 : (sizeof(Value) + 7) / 8>;

  // Four pieces cover any text of 4 to 16 bytes, with no branch on its length to mispredict.
  static Key PiecesOf(std::string_view text) {
    const auto pair = [&](std::size_t one, std::size_t other) {
      return (std::uint64_t{short_bytes::Load<std::uint32_t>(&text[one])} << 32U) |
             short_bytes::Load<std::uint32_t>(&text[other]);
    };
    const std::size_t step = text.size() / 8 * 4;
    const std::size_t last = text.size() - 4;
    return {pair(0, step), pair(last, last - step), text.size()};
  }

  static Key KeyOf(Value value) {
    Key key{};
    if constexpr (kIsString) {
      const std::size_t size = value.size();
      if (size > kLongestExactKey) return {std::hash<Value>()(value), 0, size};
      if (size >= 4) return PiecesOf(value);
      const auto byte = [&](std::size_t at) {
        return std::uint64_t{static_cast<std::uint8_t>(value[at])};
      };
      if (size > 0) return {byte(0) | (byte(size / 2) << 8U), byte(size - 1), size};
    } else {
      std::memcpy(key.data(), &value, sizeof value);
    }
    return key;
  }

  bool Matches(std::uint32_t index, const Key& key, [[maybe_unused]] Value value) const {
    std::uint64_t differences = 0;
    for (std::size_t i = 0; i < key.size(); ++i) differences |= keys_[index][i] ^ key[i];
    if constexpr (kIsString) {
      if (differences == 0 && value.size() > kLongestExactKey) return entries_[index] == value;
    }
    return differences == 0;
  }

  std::size_t FirstSlot(const Key& key) const {
    std::uint64_t hash = kIsString ? key.back() : 0;
    for (const std::uint64_t word : std::span(key).first(key.size() - (kIsString ? 1 : 0))) {
      const auto product = static_cast<unsigned __int128>(hash ^ word) * 0x9E3779B97F4A7C15;
      hash = static_cast<std::uint64_t>(product ^ (product >> 64));
    }
    return ((hash * 0xD6E8FEB86659FD93) >> 32) & (slots_.size() - 1);
  }

  // Asks for the slot of a value far ahead, and for the key in that of a nearer one.
  void Prefetch(std::span<const Value> next) const {
    constexpr std::size_t kNear = 6;
    if (next.size() <= 2 * kNear || keys_.empty()) return;
    __builtin_prefetch(&slots_[FirstSlot(KeyOf(next[2 * kNear]))]);
    const std::size_t index = slots_[FirstSlot(KeyOf(next[kNear]))];
    __builtin_prefetch(&keys_[std::min(index, keys_.size() - 1)]);
  }

  std::size_t NextSlot(std::size_t slot) const { return (slot + 1) & (slots_.size() - 1); }

  std::uint32_t Add(std::size_t slot, const Key& key, Value value) {
    const auto index = static_cast<std::uint32_t>(entries_.size());
    slots_[slot] = index;
    keys_.push_back(key);
    entries_.push_back(value);
    if (IsCrowded(entries_.size())) Grow();
    return index;
  }

  // Every collision is a mispredicted branch, so a table that fits the cache is kept sparse.
  bool IsCrowded(std::size_t entries) const {
    return entries * (slots_.size() < 8192 ? 16 : 3) > slots_.size();
  }

  void Grow() {
    slots_.assign(slots_.size() * 4, kFree);
    for (std::uint32_t index = 0; index < keys_.size(); ++index) {
      std::size_t slot = FirstSlot(keys_[index]);
      while (slots_[slot] != kFree) slot = NextSlot(slot);
      slots_[slot] = index;
    }
  }

  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(512, kFree);
  std::vector<Key> keys_;
  std::vector<Value> entries_;
};

}  // namespace skep
