#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"

namespace skep {

// As in Hive and Spark, NULL is the least value, and NaN the greatest.
struct SortColumn {
  std::string name;
  bool descending = false;

  bool operator==(const SortColumn&) const = default;
};

using RowOrder = std::vector<SortColumn>;

// "day, amount desc", with the names in lower case. Fails with kUsage.
Result<RowOrder> ParseRowOrder(std::string_view text);
std::string ToString(const RowOrder& order);

}  // namespace skep
