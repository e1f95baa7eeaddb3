#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "skep/compact/schedule.h"
#include "skep/compact/warehouse_options.h"
#include "skep/compact/watch.h"
#include "skep/table/targets.h"

namespace skep {

struct WarehouseSurvey {
  std::vector<std::string> labels;  // As the tour's tables; empty for one that was not found.
  std::vector<Prospect> prospects;
  std::map<std::string, Room> rooms;
  std::vector<BusyPartition> busy;
  std::int64_t partitions_listed = 0;
};

// Lists the tour's tables and reads no data file. In a table that has a log, it also finishes an
// interrupted commit and deletes what has expired. `watch` may be null.
Result<WarehouseSurvey> SurveyWarehouse(const Context& context, const CompactOptions& options,
                                        const RunLimits& limits, TableTour& tour, Watch* watch);

}  // namespace skep
