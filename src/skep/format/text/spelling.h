#pragma once

#include <cstddef>

#include "skep/rows/column/numbers.h"

// Numbers as Hive spells them, in text files and in the names of partitions. Each call needs room
// for kLongestNumberText bytes, and returns the end.
namespace skep {

inline constexpr std::size_t kLongestNumberText = 48;

// As Java's toString: "1.0", "0.001", "1.0E10", "NaN", "-Infinity".
char* SpellFloating(float number, char* out);
char* SpellFloating(double number, char* out);

// With every digit of the scale, and never an exponent.
char* SpellDecimal(Int128 scaled, int scale, char* out);

}  // namespace skep
