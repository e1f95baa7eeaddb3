#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "skep/catalog/catalog.h"
#include "skep/table/table.h"

namespace skep {

// A catalog as the statements so far will have left it. It keeps their changes in memory, over a
// catalog that it only reads.
class Forecast final : public Catalog {
 public:
  // Without a `stored` catalog, it starts empty and has every database.
  explicit Forecast(Catalog* stored = nullptr) : stored_(stored) {}

  std::string address() const override;
  Result<void> CreateDatabase(const std::string& name, const std::string& location) override;
  Result<std::vector<std::string>> ListDatabases() override;
  // Empty where only the catalog will know, as is then that of a table in its default place.
  Result<std::string> DatabaseLocation(const std::string& name) override;
  Result<std::vector<std::string>> ListTables(const std::string& database) override;
  // Takes the place of whatever has the name.
  Result<CatalogTable> CreateTable(CatalogTable table) override;
  Result<CatalogTable> GetTable(const TableName& name) override;
  Result<void> AlterTable(const TableName& name, const TableChange& change) override;
  Result<void> ForgetTable(const TableName& name) override;
  Result<void> Rename(const TableName& from, const TableName& to,
                      const std::string& location) override;
  Result<void> CreateView(const CatalogTable& view, bool replace) override;
  Result<std::vector<std::string>> ListViews(const std::string& database) override;

  // As FindTable.
  Result<Table> Find(const Context& context, const TableName& name, Detail detail);

  // A table that the statements so far have made, altered or renamed, and that lies there; or
  // empty.
  std::string NameAt(const std::string& location) const;

  // Forgets the table. If it is managed and not purged, TakeDropped then gives it once.
  Result<void> Drop(const CatalogTable& table, bool purge);
  std::optional<CatalogTable> TakeDropped(const TableName& name);

  // Notes that files or partitions will come or go there.
  void NoteWrite(const std::string& table, const std::string& location);
  // Whether the statements so far leave every table as it is.
  bool IsEmpty() const { return changes_.empty() && written_.empty(); }
  // Whether the catalog and the storage show the table as it will be.
  bool IsAsStored(const std::string& table) const;
  // Whether the storage may by then show something else at, above or below `location`.
  bool MayChange(const std::string& location) const;

  // After a statement that has an obstacle, nobody can say what it would have left under its name,
  // or which of the missing names it would have made. Looking those up fails.
  void MarkUnknown(const TableName& name) { unknown_names_.insert(name.ToString()); }
  void MarkMissingNamesUnknown() { missing_names_unknown_ = true; }
  // The codes of such failures since the last call. They only follow from the earlier obstacle.
  std::set<ErrorCode> TakeFollowOnCodes() { return std::exchange(follow_on_codes_, {}); }

  // Notes that the present statement cannot be tried without those before it. Looking up a name
  // that they change does so.
  void NoteDependence() { depends_ = true; }
  bool TakeDependence() { return std::exchange(depends_, false); }

 private:
  struct Change {
    std::optional<CatalogTable> table;  // None if it is gone.
    std::string origin;                 // Where its log lies now, if it has one.
  };

  Result<Change> Look(const TableName& name);
  void Put(const TableName& name, Change change);
  Failure Missing(Error error);
  Result<std::vector<std::string>> ListNames(const std::string& database, bool only_views);

  Catalog* stored_;
  std::map<std::string, std::string> databases_;
  std::map<std::string, Change> changes_;
  std::map<std::string, std::vector<CatalogTable>> dropped_;
  std::set<std::string> written_;
  std::set<std::string> changed_locations_;
  std::set<std::string> unknown_names_;
  bool missing_names_unknown_ = false;
  std::set<ErrorCode> follow_on_codes_;
  bool depends_ = false;
};

}  // namespace skep
