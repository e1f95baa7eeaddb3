#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "skep/base/result.h"
#include "skep/catalog/catalog.h"
#include "skep/storage/store.h"

namespace skep {

// One record of a table or a view.
struct RecordName {
  TableName name;
  std::int64_t number = 0;

  bool operator==(const RecordName&) const = default;
};

// What the embedded catalog stores about a database, a table or a view.
struct CatalogRecord {
  std::string location;  // Relative to the warehouse if `in_warehouse`.
  bool in_warehouse = false;
  bool external = false;
  std::optional<TableDefinition> definition;  // None for a database or a dropped table.
  std::optional<ViewDefinition> view;
  // A rename has happened once two records name each other.
  std::optional<RecordName> renamed_to;
  std::optional<RecordName> renamed_from;
};

struct NumberedRecord {
  std::int64_t number = 0;  // 0 if there is no record.
  CatalogRecord record;
};

// One name's records are the files 1.json, 2.json and so on in `directory`; the last one counts.
// None is ever changed or deleted, so creating the next one is a compare-and-swap.
Result<NumberedRecord> ReadLastRecord(Store& store, const std::string& directory);
Result<CatalogRecord> ReadRecord(Store& store, const std::string& directory, std::int64_t number);
// Atomic and durable. kAlreadyExists if another writer took the number.
Result<void> AddRecord(Store& store, const std::string& directory, std::int64_t number,
                       const CatalogRecord& record);

}  // namespace skep
