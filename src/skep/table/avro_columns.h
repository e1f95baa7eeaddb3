#pragma once

#include "skep/base/result.h"
#include "skep/table/table.h"

namespace skep {

// Whether it is an Avro table whose properties hold its schema, or the path of that.
bool HasAvroSchema(const TableDefinition& definition);

// Gives such a table the columns of that schema, since Hive ignores those in the metastore. The
// schema itself is then in the property avro.schema.literal.
Result<void> TakeAvroColumns(Store& store, Table& table);

}  // namespace skep
