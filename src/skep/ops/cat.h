#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "skep/base/result.h"
#include "skep/table/context.h"

namespace skep {

struct CatOptions {
  std::string table;
  std::string where;     // Which partitions; empty for all.
  std::string timezone;  // For showing times; empty for the table's setting, else UTC.
  Duration min_age{};    // Leaves out younger files.
  bool rejects = false;  // The records that were set aside, instead of the rows.
};

// Passes the table's rows to `print` as whole JSON lines, many at a time. Changes nothing.
Result<void> Cat(const Context& context, const CatOptions& options,
                 const std::function<Result<void>(std::string_view)>& print);

}  // namespace skep
