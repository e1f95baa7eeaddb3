#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "skep/base/units.h"

namespace skep {

inline constexpr std::int64_t kDictionaryBytes = kMiB;

// Some values of a column chunk. Sizes are those in PLAIN.
struct DictionarySample {
  std::span<const std::uint32_t> indices;  // Each value's number in a dictionary. Not empty.
  std::size_t entries = 0;
  std::size_t entry_bytes = 0;
  std::size_t value_bytes = 0;
  double scale = 1;  // How many times larger the chunk is.
};

bool IsWorthDictionary(const DictionarySample& sample);

}  // namespace skep
