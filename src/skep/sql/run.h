#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/table/context.h"

namespace skep {

struct StatementResult {
  std::string statement;  // "create database", "use", "create table" or "repair table".
  std::string name;
  std::string location;
  std::string catalog;
  bool skipped = false;  // IF NOT EXISTS found it there.
  std::int64_t partitions_added = 0;
  std::int64_t partitions_dropped = 0;
};

// Parses the whole script, then runs its statements in order until one fails.
Result<void> RunSql(const Context& context, std::string_view script,
                    const std::function<void(const StatementResult&)>& on_statement);

}  // namespace skep
