#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "skep/schema/table_definition.h"

namespace skep {

// A table's buckets. Readers take a file's bucket from its name, and skep does the same: it never
// hashes a row, so a row stays wherever its writer put it.
struct Bucketing {
  // Spark's own tables have theirs in properties.
  static Bucketing Of(const TableDefinition& table);

  // Nothing if the name shows none of the table's buckets to the table's readers.
  std::optional<int> BucketOf(std::string_view name) const;
  // For a file that takes over from the one called `former`, which shows a bucket. Hive, Trino and
  // Spark all find that bucket in the result, and it sorts among other buckets as `former` does.
  // `unique` has no underscore.
  std::string SuccessorName(std::string_view former, std::string_view unique,
                            std::string_view extension) const;

  explicit operator bool() const { return count > 0; }
  bool operator==(const Bucketing&) const = default;

  int count = 0;
  bool is_sparks = false;  // Then Hive and Trino know nothing of them.
  RowOrder order;          // Of the rows in each file.
};

// The digits before "_0" in a name such as 000007_0_copy_1; empty if it is no such name.
std::string_view HiveBucketDigits(std::string_view name);

}  // namespace skep
