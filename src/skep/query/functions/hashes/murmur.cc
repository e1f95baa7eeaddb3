#include "skep/query/functions/hashes/murmur.h"

#include <bit>
#include <cstring>

namespace skep::query {

std::uint64_t SparkMurmur3(std::string_view bytes, std::uint64_t seed) {
  auto hash = static_cast<std::uint32_t>(seed);
  const auto mix = [&](std::uint32_t word) {
    hash =
        std::rotl(hash ^ (std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U), 13) * 5 + 0xE6546B64U;
  };
  std::size_t at = 0;
  for (std::uint32_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    mix(word);
  }
  for (; at < bytes.size(); ++at) mix(static_cast<std::int8_t>(bytes[at]));
  hash ^= bytes.size();
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16);
}

}  // namespace skep::query
