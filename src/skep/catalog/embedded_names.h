#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "skep/catalog/catalog.h"
#include "skep/catalog/records.h"

namespace skep {

// What the records of the embedded catalog say of one name.
struct NameEntry {
  TableName name;
  std::int64_t number = 0;            // Of its last record.
  std::optional<CatalogTable> table;  // What that has, which may no longer exist.
  bool has_directory = false;
  bool was_renamed = false;

  bool Exists() const {
    return table && !was_renamed && (has_directory || table->external || table->view);
  }
};

// Keeps each name's records in `records`/db/table. A call that takes an entry fails with
// kAlreadyExists if another writer has changed the name since that was found.
class EmbeddedNames {
 public:
  EmbeddedNames(std::shared_ptr<Store> store, std::string warehouse, std::string records);

  Result<NameEntry> Find(const TableName& name) const;
  // The same for a name that is about to be given. If its table is gone, that is recorded first,
  // since a directory that returned would revive it.
  Result<NameEntry> FindToTake(const TableName& name) const;

  Result<void> Set(const NameEntry& entry, const CatalogTable& table) const;
  Result<void> Clear(const NameEntry& entry) const;
  // Wherever this is interrupted, the table has exactly one of the two names.
  Result<void> Rename(NameEntry from, NameEntry to, const std::string& location) const;

  CatalogRecord RecordAt(const std::string& location) const;
  Result<std::string> LocationOf(const CatalogRecord& record) const;

 private:
  std::string RecordsOf(const TableName& name) const;
  CatalogRecord RecordOf(const CatalogTable& table, const std::string& location) const;
  Result<void> Add(NameEntry& entry, const CatalogRecord& record) const;
  Result<NameEntry> Interpret(const TableName& name, NumberedRecord last) const;
  Result<void> MoveDirectory(const std::string& from, const std::string& to) const;
  Result<void> HandOver(NameEntry& from, NameEntry& to) const;
  Result<void> Move(const NameEntry& from, NameEntry& to, const std::string& location) const;

  std::shared_ptr<Store> store_;
  std::string warehouse_;
  std::string records_;
};

}  // namespace skep
