#pragma once

#include <cstdint>
#include <optional>

#include "skep/query/engine/kernel.h"

// Arithmetic on integers and decimals that loses no digit before its one rounding.
namespace skep::query {

struct Exact {
  // Of a DECIMAL or an integer.
  static Exact Of(Cell cell) { return {cell.Unscaled(), cell.type().scale}; }

  Int128 unscaled;
  int scale;
};

enum class Rounding : std::uint8_t { kHalfUp, kHalfEven, kCeiling, kFloor };

// `digits` without its last `count`, which may be more than it has.
Int128 DropDigits(Int128 digits, int count, Rounding rounding);

// Each gives the digits at that scale, rounded half up, or none if they are far too many. The scale
// is one that Spark's rules give for the operands, and no divisor is zero.
std::optional<Int128> ExactSum(Exact a, Exact b, int scale);
std::optional<Int128> ExactProduct(Exact a, Exact b, int scale);
std::optional<Int128> ExactQuotient(Exact a, Exact b, int scale);

struct WholeDivision {
  std::optional<Int128> quotient;  // Towards zero. None if it has more than 38 digits.
  Int128 remainder;                // At the greater scale, with the sign of the dividend.
  // The remainder, or if that is negative (remainder + divisor) % divisor.
  std::optional<Int128> modulus;
  // Spark gives up on a quotient with more than 39 significant digits.
  bool is_possible = true;
};
WholeDivision DivideWhole(Exact a, Exact b);

// Whether the DECIMAL, integer or interval type holds those digits.
bool Holds(const SqlType& type, Int128 digits);
// Sets a slot of such a type. What it cannot hold is Invalid.
void SetExact(Slot out, std::optional<Int128> digits);

}  // namespace skep::query
