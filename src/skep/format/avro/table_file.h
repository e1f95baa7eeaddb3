#pragma once

#include <memory>
#include <string>

#include "skep/rows/batch_reader.h"
#include "skep/schema/table_definition.h"
#include "skep/schema/time.h"
#include "skep/storage/store.h"

namespace skep::avro {

// The property of a table that holds the schema by which Hive reads it.
inline constexpr const char* kSchemaKey = "avro.schema.literal";

// Reads a container as the table's own readers do, in the calendar that its header or its table
// names. Fails with kRefused if they would take a field that it lacks from a default or an alias.
Result<std::unique_ptr<BatchReader>> OpenTableFile(std::unique_ptr<InputFile> file,
                                                   const std::string& path,
                                                   const TableDefinition& table,
                                                   const TimeZone& zone);

}  // namespace skep::avro
