#pragma once

#include <cstdint>
#include <string_view>

namespace skep::query {

// Murmur3's 32 bits, but Spark mixes each byte after the last whole word as a word of its own.
std::uint64_t SparkMurmur3(std::string_view bytes, std::uint64_t seed);

}  // namespace skep::query
