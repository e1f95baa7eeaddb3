#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/schema/table_definition.h"
#include "skep/storage/store.h"

namespace skep {

// What the embedded catalog stores about a database or a table.
struct CatalogRecord {
  std::string location;  // Relative to the warehouse if `in_warehouse`.
  bool in_warehouse = false;
  bool external = false;
  std::optional<TableDefinition> definition;  // None for a database or a dropped table.
};

struct NumberedRecord {
  std::int64_t number = 0;  // 0 if there is no record.
  CatalogRecord record;
};

// One name's records are the files 1.json, 2.json and so on in `directory`; the last one counts.
// None is ever changed or deleted, so creating the next one is a compare-and-swap.
Result<NumberedRecord> ReadLastRecord(Store& store, const std::string& directory);
// Atomic and durable. kAlreadyExists if another writer took the number.
Result<void> AddRecord(Store& store, const std::string& directory, std::int64_t number,
                       const CatalogRecord& record);

}  // namespace skep
