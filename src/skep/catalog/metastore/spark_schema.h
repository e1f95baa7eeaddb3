#pragma once

#include <vector>

#include "skep/base/result.h"
#include "skep/catalog/catalog.h"

// Spark keeps a schema of its own in the parameters of what it makes. For a view, and for a table
// that it made with USING, it goes by that alone.
namespace skep::metastore {

// Columns and partition keys. Fails with kRefused if there is no such schema.
Result<std::vector<SpelledTable::Column>> ReadSparkSchema(const Properties& parameters);

void SetSparkSchema(Properties& parameters, const std::vector<Field>& columns);

// Makes the change in that schema, if the table has one. `keys` stay at its end.
Result<void> ChangeSparkSchema(Properties& parameters, const std::vector<Field>& added,
                               const std::vector<ColumnChange>& changed,
                               const std::vector<Field>& keys);

}  // namespace skep::metastore
