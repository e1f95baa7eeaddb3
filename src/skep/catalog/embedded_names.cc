#include "skep/catalog/embedded_names.h"

#include <utility>

#include <tuple>
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {

EmbeddedNames::EmbeddedNames(std::shared_ptr<Store> store, std::string warehouse,
                             std::string records)
    : store_(std::move(store)), warehouse_(std::move(warehouse)), records_(std::move(records)) {}

std::string EmbeddedNames::RecordsOf(const TableName& name) const {
  return JoinPath(JoinPath(records_, name.database), name.table);
}

CatalogRecord EmbeddedNames::RecordAt(const std::string& location) const {
  if (location == warehouse_ || !IsWithin(location, warehouse_)) return {.location = location};
  return {.location = location.substr(warehouse_.size() + (warehouse_.ends_with('/') ? 0 : 1)),
          .in_warehouse = true};
}

Result<std::string> EmbeddedNames::LocationOf(const CatalogRecord& record) const {
  return store_->Canonical(record.in_warehouse ? JoinPath(warehouse_, record.location)
                                               : record.location);
}

CatalogRecord EmbeddedNames::RecordOf(const CatalogTable& table,
                                      const std::string& location) const {
  CatalogRecord record = table.view ? CatalogRecord{.view = table.view} : RecordAt(location);
  record.external = table.external;
  record.definition = table.definition;
  return record;
}

Result<void> EmbeddedNames::Add(NameEntry& entry, const CatalogRecord& record) const {
  SKEP_TRY(AddRecord(*store_, RecordsOf(entry.name), entry.number + 1, record));
  ++entry.number;
  return {};
}

Result<NameEntry> EmbeddedNames::Interpret(const TableName& name, NumberedRecord last) const {
  CatalogRecord& record = last.record;
  NameEntry entry{.name = name, .number = last.number};
  if (!record.definition) return entry;
  if (record.view) {
    entry.table = MakeView(name, {}, *std::move(record.view));
  } else {
    SKEP_ASSIGN(std::string location, LocationOf(record));
    SKEP_ASSIGN(const auto found, StatIfPresent(*store_, location));
    entry.has_directory = found && found->is_directory;
    entry.table = {.name = name, .location = std::move(location), .external = record.external};
  }
  entry.table->definition = *std::move(record.definition);
  if (const auto& next = record.renamed_to) {
    const auto taken = ReadRecord(*store_, RecordsOf(next->name), next->number);
    if (!taken && !taken.Is(ErrorCode::kNotFound)) return Failure(taken.error());
    entry.was_renamed = taken && taken->renamed_from == RecordName{name, last.number};
  }
  return entry;
}

Result<NameEntry> EmbeddedNames::Find(const TableName& name) const {
  SKEP_ASSIGN(NumberedRecord last, ReadLastRecord(*store_, RecordsOf(name)));
  while (true) {
    SKEP_ASSIGN(NameEntry entry, Interpret(name, std::move(last)));
    if (!entry.table) return entry;
    // The directory may be that of a table which replaced this one meanwhile.
    SKEP_ASSIGN(last, ReadLastRecord(*store_, RecordsOf(name)));
    if (last.number == entry.number) return entry;
  }
}

Result<NameEntry> EmbeddedNames::FindToTake(const TableName& name) const {
  while (true) {
    SKEP_ASSIGN(NameEntry entry, Find(name));
    if (!entry.table || entry.Exists()) return entry;
    SKEP_TRY(Tolerate(ErrorCode::kAlreadyExists, Clear(entry)));
  }
}

Result<void> EmbeddedNames::Set(const NameEntry& entry, const CatalogTable& table) const {
  return AddRecord(*store_, RecordsOf(entry.name), entry.number + 1,
                   RecordOf(table, table.location));
}

Result<void> EmbeddedNames::Clear(const NameEntry& entry) const {
  return AddRecord(*store_, RecordsOf(entry.name), entry.number + 1, {});
}

Result<void> EmbeddedNames::MoveDirectory(const std::string& from, const std::string& to) const {
  SKEP_ASSIGN(const FileInfo directory, store_->Stat(from));
  if (auto renamed = store_->Rename(from, to); !renamed) {
    // A rename that is reported as failed may have worked.
    const auto there = store_->Stat(to);
    if (!there || there->identity.id != directory.identity.id) return renamed;
  }
  SKEP_TRY(store_->SyncDirectory(ParentOf(to)));
  return store_->SyncDirectory(ParentOf(from));
}

// The second record is the commit point: it voids the first, which names it.
Result<void> EmbeddedNames::HandOver(NameEntry& from, NameEntry& to) const {
  CatalogRecord leaving = RecordOf(*from.table, from.table->location);
  CatalogRecord arriving = leaving;
  leaving.renamed_to = {.name = to.name, .number = to.number + 1};
  arriving.renamed_from = {.name = from.name, .number = from.number + 1};
  SKEP_TRY(Add(from, leaving));
  return Add(to, arriving);
}

// A managed table exists only while its directory does, so moving that is the commit point.
Result<void> EmbeddedNames::Move(const NameEntry& from, NameEntry& to,
                                 const std::string& location) const {
  const CatalogRecord arriving = RecordOf(*from.table, location);
  SKEP_TRY(MakeDirectories(*store_, ParentOf(location)));
  SKEP_TRY(Add(to, arriving));
  if (auto moved = MoveDirectory(from.table->location, location); !moved) {
    // Otherwise the record would claim any directory that turned up there.
    if (!moved.Is(ErrorCode::kOutcomeUnknown) && store_->Stat(from.table->location))
      std::ignore = Clear(to);
    return moved;
  }
  // Until then the name looked free, and whoever found it so must lose.
  auto confirmed = Add(to, arriving);
  if (!confirmed.Is(ErrorCode::kAlreadyExists)) return confirmed;
  SKEP_ASSIGN(const CatalogRecord other, ReadRecord(*store_, RecordsOf(to.name), ++to.number));
  if (other.definition) return {};
  SKEP_TRY(MoveDirectory(location, from.table->location));
  return confirmed;
}

Result<void> EmbeddedNames::Rename(NameEntry from, NameEntry to,
                                   const std::string& location) const {
  SKEP_TRY(location == from.table->location ? HandOver(from, to) : Move(from, to, location));
  while (true) {
    if (auto cleared = Clear(from); !cleared.Is(ErrorCode::kAlreadyExists)) return cleared;
    // Whoever takes the name clears it first. So a definition is that of an ALTER TABLE which came
    // between, and which the new name must get.
    SKEP_ASSIGN(const CatalogRecord altered,
                ReadRecord(*store_, RecordsOf(from.name), ++from.number));
    if (!altered.definition) return {};
    SKEP_TRY(Add(to, RecordOf({.external = altered.external,
                               .definition = *altered.definition,
                               .view = altered.view},
                              location)));
  }
}

}  // namespace skep
