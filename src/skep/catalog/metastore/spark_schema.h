#pragma once

#include <vector>

#include "skep/base/result.h"
#include "skep/schema/table_definition.h"

namespace skep::metastore {

// The columns and partition keys in the parameters of a table that Spark made with USING. Spark
// goes by these alone. Fails with kRefused.
Result<std::vector<Field>> ReadSparkSchema(const Properties& parameters);

// Puts `added` after the columns of that schema, if the table has one, and before its keys.
Result<void> ExtendSparkSchema(Properties& parameters, const std::vector<Field>& added,
                               const std::vector<Field>& keys);

}  // namespace skep::metastore
