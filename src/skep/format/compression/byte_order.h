#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

namespace skep {

static_assert(std::endian::native == std::endian::little);

inline void AppendLittleEndian(std::uint32_t number, std::string& out) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

inline void AppendBigEndian(std::uint32_t number, std::string& out) {
  AppendLittleEndian(std::byteswap(number), out);
}

inline std::uint32_t LoadBigEndian(const char* bytes) {
  std::uint32_t number = 0;
  std::memcpy(&number, bytes, sizeof number);
  return std::byteswap(number);
}

}  // namespace skep
