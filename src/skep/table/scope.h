#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"

namespace skep {

// A table that a command has nothing to do with, which is no failure.
struct SkippedTable {
  std::string table;
  // "view", "acid", "iceberg", "delta", "hudi", "spark-stream", "handler", "immutable", "exempt",
  // "missing" or "other".
  std::string kind;
  std::string reason;
  std::string location;  // If it is known.
};

struct FailedTable {
  std::string table;  // Or a database that could not be listed.
  Error error;
};

// The tables that a command works on, besides the one target of its options.
struct TableScope {
  std::vector<std::string> targets;  // Tables, locations, databases, and patterns such as "db.*".
  bool all = false;
  // Patterns for "db.table", or lists of them with commas. One without a dot may match either part.
  std::vector<std::string> include;
  std::vector<std::string> exclude;

  // One thread at a time calls these. Without the first, a skipped table is a notice. Without the
  // second, the command fails as the first such table has, once the others are done.
  std::function<void(const SkippedTable&)> on_skipped;
  std::function<void(const FailedTable&)> on_failed;
};

bool MatchesName(std::string_view pattern, std::string_view name);
bool MatchesTable(std::string_view pattern, std::string_view table);
// For `include` or `exclude`.
bool MatchesAny(const std::vector<std::string>& lists, std::string_view table);

}  // namespace skep
