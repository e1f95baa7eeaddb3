#pragma once

#include <compare>
#include <cstddef>

#include "skep/query/engine/kernel.h"

// Spark's order of values of one type: NULL is first, NaN is last and equals itself, and -0.0
// equals 0.0. Text goes by its bytes. Maps have no order.
namespace skep::query {

std::weak_ordering Compare(Cell a, Cell b);

// For unordered containers, with the same equality.
struct CellHash {
  std::size_t operator()(Cell cell) const;
};
struct CellEqual {
  bool operator()(Cell a, Cell b) const { return std::is_eq(Compare(a, b)); }
};

}  // namespace skep::query
