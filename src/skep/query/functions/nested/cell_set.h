#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <unordered_set>
#include <vector>

#include "skep/query/functions/casts/cell_order.h"

namespace skep::query {

// A set of one row's values, which allocates nothing while they are few.
class CellSet {
 public:
  // Spark's set functions tell -0.0 from 0.0, unless they are within an array or a struct.
  explicit CellSet(bool parts_zeros) : many_(0, CellHash{}, Equal{parts_zeros}) {}

  void Clear() {
    few_.clear();
    if (!many_.empty()) many_ = Many(0, CellHash{}, many_.key_eq());
  }

  bool Contains(Cell cell) const {
    return std::ranges::any_of(few_, [&](Cell held) { return many_.key_eq()(held, cell); }) ||
           (!many_.empty() && many_.contains(cell));
  }

  // Whether it is new.
  bool Insert(Cell cell) {
    if (Contains(cell)) return false;
    if (few_.size() < kFew) {
      few_.push_back(cell);
    } else {
      many_.insert(cell);
    }
    return true;
  }

 private:
  static constexpr std::size_t kFew = 12;

  struct Equal {
    bool operator()(Cell a, Cell b) const {
      if (!CellEqual{}(a, b)) return false;
      if (!parts_zeros || !a.type().is_floating() || a.is_null() || a.Real() != 0) return true;
      return std::signbit(a.Real()) == std::signbit(b.Real());
    }

    bool parts_zeros;
  };
  using Many = std::unordered_set<Cell, CellHash, Equal>;

  std::vector<Cell> few_;
  Many many_;  // Those that came after the few.
};

}  // namespace skep::query
