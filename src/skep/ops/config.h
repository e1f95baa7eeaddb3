#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/schema/table_definition.h"
#include "skep/table/context.h"

namespace skep {

struct ConfigOptions {
  std::string table;
  std::vector<std::string> assignments;  // "retain=7d". "retain=" goes back to the default.
};

struct ConfigSummary {
  std::string table;
  Properties settings;  // All of them, defaults included.
  std::optional<std::int64_t> commit;
};

// Changes a table's settings, all or none. Without assignments it only reads them.
Result<ConfigSummary> Config(const Context& context, const ConfigOptions& options);

}  // namespace skep
