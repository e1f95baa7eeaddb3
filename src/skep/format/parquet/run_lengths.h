#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

// Parquet's hybrid of run lengths and bit packing, for levels and dictionary indices. The library
// has one too, but only for 16-bit levels, and it takes a value a call.
namespace skep::run_lengths {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::size_t kGroup = 8;
inline constexpr std::size_t kMostGroups = 63;  // So that a header is one byte.

// Room enough for `count` numbers of up to 32 bits.
inline std::size_t MostBytes(std::size_t count) { return (count * 5) + 64; }

inline char* PutRun(std::uint32_t number, std::size_t count, int width, char* out) {
  std::size_t header = count << 1;
  for (; header >= 0x80; header >>= 7) *out++ = static_cast<char>(header | 0x80);
  *out++ = static_cast<char>(header);
  std::memcpy(out, &number, sizeof number);
  return out + ((width + 7) / 8);
}

// Pads the last group with zeros.
template <typename Number>
char* PutPacked(std::span<const Number> numbers, int width, char* out) {
  if (numbers.empty()) return out;
  const std::size_t groups = (numbers.size() + kGroup - 1) / kGroup;
  *out++ = static_cast<char>((groups << 1) | 1);
  char* const end = out + (groups * width);
  std::memset(end - width, 0, width);
  // A group of narrow numbers is one word, and does not wait for the group before it.
  for (; width <= 8 && numbers.size() >= kGroup; numbers = numbers.subspan(kGroup), out += width) {
    std::uint64_t group = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kGroup; ++i) group |= std::uint64_t{numbers[i]} << (i * width);
    std::memcpy(out, &group, sizeof group);
  }
  std::uint64_t pending = 0;
  unsigned bits = 0;
  for (const Number number : numbers) {
    pending |= std::uint64_t{number} << bits;
    bits += width;
    std::memcpy(out, &pending, sizeof pending);
    out += bits / 8;
    pending >>= bits & ~7U;
    bits %= 8;
  }
  return end;
}

// Writes `numbers`, each of `width` bits, and returns the end of the output.
template <typename Number>
char* Put(std::span<const Number> numbers, int width, char* out) {
  // A shorter run costs more in headers than it saves.
  const std::size_t shortest_run = width <= 2 ? 3 * kGroup : kGroup;
  std::size_t packed = 0;  // Those at the front of `numbers` that start no run.
  while (packed < numbers.size()) {
    const auto rest = numbers.subspan(packed);
    std::size_t run = 0;
    if (rest.size() >= shortest_run) {
      Number differences = 0;
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kGroup; ++i) differences |= rest[i] ^ rest[0];
      while (differences == 0 && run < rest.size() && rest[run] == rest[0]) ++run;
    }
    if (run >= shortest_run) {
      out = PutRun(rest[0], run, width, PutPacked(numbers.first(packed), width, out));
      numbers = rest.subspan(run);
      packed = 0;
      continue;
    }
    packed += std::min(kGroup, rest.size());
    if (packed == kMostGroups * kGroup) {
      out = PutPacked(numbers.first(packed), width, out);
      numbers = numbers.subspan(packed);
      packed = 0;
    }
  }
  return PutPacked(numbers, width, out);
}

// Writes the levels of a page, with their length before them. `all_highest` saves looking at them.
template <typename Level>
char* PutLevels(std::span<const Level> levels, Level highest, bool all_highest, char* out) {
  if (highest == 0) return out;
  char* const begin = out + sizeof(std::uint32_t);
  const int width = std::bit_width(highest);
  char* const end =
      all_highest ? PutRun(highest, levels.size(), width, begin) : Put(levels, width, begin);
  const auto length = static_cast<std::uint32_t>(end - begin);
  std::memcpy(out, &length, sizeof length);
  return end;
}

// Writes the indices of a page into a dictionary of `entries`, with their width before them.
inline char* PutIndices(std::span<const std::uint32_t> indices, std::size_t entries, char* out) {
  const int width = std::bit_width(std::max<std::size_t>(entries, 2) - 1);
  *out++ = static_cast<char>(width);
  return Put(indices, width, out);
}

}  // namespace skep::run_lengths
