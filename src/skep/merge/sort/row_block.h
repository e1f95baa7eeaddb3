#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "skep/base/units.h"
#include "skep/rows/column/short_bytes.h"

// For sorting, a row is a key, which compares as bytes, and a body that only its format
// understands.
namespace skep::sorting {

inline constexpr std::size_t kLongestRow = kGiB;
// A reader hands over its rows when they have about so many bytes.
inline constexpr std::size_t kBlockBytes = 256 * kKiB;

template <typename T>
T TakeValue(const char*& at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  at += sizeof value;
  return value;
}

template <typename T>
void AppendValue(T value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// One row, where it lies: the sizes of its key and its body, and then those two.
struct Row {
  struct Sizes {
    std::uint32_t key;
    std::uint32_t body;
  };

  Sizes sizes() const { return short_bytes::Load<Sizes>(start); }
  std::string_view key() const { return {start + sizeof(Sizes), sizes().key}; }
  std::string_view body() const { return {start + sizeof(Sizes) + sizes().key, sizes().body}; }
  std::string_view whole() const { return {start, sizeof(Sizes) + sizes().key + sizes().body}; }

  const char* start;
};

// Rows in the order in which they were read, one right after the other.
struct RowBlock {
  // Returns where the body is to go. Throws for a row that is too long.
  char* Add(std::string_view key, std::size_t body_bytes);
  void Add(std::string_view key, std::string_view body) { CopyBytes(body, Add(key, body.size())); }

  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (Row row{bytes.data()}; row.start != bytes.data() + bytes.size();
         row.start += row.whole().size())
      visit(row);
  }

  std::string bytes;
  std::int64_t rows = 0;
};

// Builds a key, column by column. No key is the start of another one of the same columns.
class KeyWriter {
 public:
  void Clear() { bytes_.clear(); }
  std::string_view key() const { return bytes_; }

  // `add` calls one of the functions below.
  template <typename Add>
  void AddColumn(bool descending, const Add& add) {
    const std::size_t start = bytes_.size();
    add();
    for (std::size_t i = start; descending && i < bytes_.size(); ++i)
      bytes_[i] = static_cast<char>(~bytes_[i]);
  }

  void Null() { bytes_ += '\0'; }
  void Unsigned(std::uint64_t value) { AppendValue(std::byteswap(value), bytes_ += '\1'); }
  void Signed(std::int64_t value) { Unsigned(static_cast<std::uint64_t>(value) ^ kSign); }
  void Wide(__int128 value) {
    Signed(static_cast<std::int64_t>(value >> 64));
    AppendValue(std::byteswap(static_cast<std::uint64_t>(value)), bytes_);
  }
  void Real(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    Unsigned(std::isnan(value) ? UINT64_MAX : (bits & kSign) != 0 ? ~bits : bits | kSign);
  }
  void Bytes(std::string_view value);
  // For a CHAR, whose spaces at the end do not count.
  void Padded(std::string_view value) { Bytes(value.substr(0, value.find_last_not_of(' ') + 1)); }

 private:
  static constexpr std::uint64_t kSign = std::uint64_t{1} << 63;

  std::string bytes_;
};

}  // namespace skep::sorting
