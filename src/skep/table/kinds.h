#pragma once

#include "skep/base/result.h"
#include "skep/table/table.h"

namespace skep {

// Fails with kRefused if the table's definition or its directory shows it to be of a kind whose
// readers would miss or misread plain files: ACID, Delta, Hudi, Iceberg, bucketed, or a Spark
// stream's. Hive's bucketing does not show in files, so a table without a name whose files are
// named like 000000_0 is refused too, unless `not_bucketed`.
Result<void> CheckPlainTable(Store& store, const Table& table, bool not_bucketed);

}  // namespace skep
