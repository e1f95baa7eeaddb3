#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// Most keys and values are a few bytes long, and calling memcmp or memcpy for them costs more than
// the work. These cover such a text with its first and its last word, which may overlap.
namespace skep {
namespace short_bytes {

template <typename Word>
[[gnu::always_inline]] inline Word Load(const char* from) {
  Word word{};
  std::memcpy(&word, from, sizeof word);
  return word;
}

template <typename Word>
[[gnu::always_inline]] inline void CopyEnds(std::string_view from, char* to) {
  const std::size_t last = from.size() - sizeof(Word);
  std::memcpy(to, from.data(), sizeof(Word));
  std::memcpy(to + last, &from[last], sizeof(Word));
}

template <typename Word>
[[gnu::always_inline]] inline bool SameEnds(std::string_view one, std::string_view other) {
  const std::size_t last = one.size() - sizeof(Word);
  return Load<Word>(one.data()) == Load<Word>(other.data()) &&
         Load<Word>(&one[last]) == Load<Word>(&other[last]);
}

}  // namespace short_bytes

[[gnu::always_inline]] inline void CopyBytes(std::string_view from, char* to) {
  if (from.size() > 32) {
    std::memcpy(to, from.data(), from.size());
  } else if (from.size() > 16) {
    short_bytes::CopyEnds<unsigned __int128>(from, to);
  } else if (from.size() >= 8) {
    short_bytes::CopyEnds<std::uint64_t>(from, to);
  } else if (from.size() >= 4) {
    short_bytes::CopyEnds<std::uint32_t>(from, to);
  } else if (from.size() >= 2) {
    short_bytes::CopyEnds<std::uint16_t>(from, to);
  } else if (from.size() == 1) {
    *to = from.front();
  }
}

[[gnu::always_inline]] inline bool SameBytes(std::string_view one, std::string_view other) {
  if (one.size() != other.size()) return false;
  if (one.size() > 16 || one.size() < 2) return one == other;
  if (one.size() >= 8) return short_bytes::SameEnds<std::uint64_t>(one, other);
  if (one.size() >= 4) return short_bytes::SameEnds<std::uint32_t>(one, other);
  return short_bytes::SameEnds<std::uint16_t>(one, other);
}

}  // namespace skep
