#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/table/context.h"

namespace skep {

struct StatementResult {
  std::string statement;  // "create database", "use" or "create table".
  std::string name;
  std::string location;
  std::string catalog;
  bool skipped = false;  // IF NOT EXISTS found it there.
};

// Parses the whole script, then runs its statements in order until one fails.
Result<void> RunSql(const Context& context, std::string_view script,
                    const std::function<void(const StatementResult&)>& on_statement);

}  // namespace skep
