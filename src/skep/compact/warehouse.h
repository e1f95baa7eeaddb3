#pragma once

#include <string>
#include <vector>

#include "skep/compact/warehouse_options.h"
#include "skep/compact/watch.h"

namespace skep {

// For the callers that do more than merge once.
struct WarehouseHooks {
  Watch* watch = nullptr;  // Then a name without a dot means a database first.
  std::vector<CompactOptions>* tasks = nullptr;   // Gets the merges of a dry run, the best first.
  std::vector<std::string>* databases = nullptr;  // Gets TableTour::whole_databases.
};

// As CompactTables. `total` has what was done, whatever the outcome.
Result<void> CompactWarehouse(const Context& context, const CompactTablesOptions& options,
                              CompactTablesSummary& total, const WarehouseHooks& hooks = {});

}  // namespace skep
