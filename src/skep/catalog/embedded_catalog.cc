#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/catalog/catalog.h"
#include "skep/catalog/embedded_names.h"
#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

constexpr std::string_view kRecordsName = ".skep-catalog";
constexpr std::string_view kDatabaseSuffix = ".db";
constexpr std::string_view kDefaultDatabase = "default";

// Below .skep-catalog, db/table/ has a table's records, and db.db/ those of a database that has a
// location of its own. Any other database is just its directory in the warehouse.
class EmbeddedCatalog final : public Catalog {
 public:
  EmbeddedCatalog(std::shared_ptr<Store> store, std::string warehouse)
      : store_(std::move(store)),
        warehouse_(std::move(warehouse)),
        records_(JoinPath(warehouse_, kRecordsName)),
        names_(store_, warehouse_, records_) {}

  std::string address() const override { return warehouse_; }

  Result<void> CreateDatabase(const std::string& given, const std::string& location) override {
    SKEP_ASSIGN(const std::string name, ParseCatalogName(given, "database"));
    const auto existing = DatabaseLocation(name);
    if (existing) return Exists("database " + name);
    if (!existing.Is(ErrorCode::kNotFound)) return Failure(existing.error());
    const auto created = location.empty() ? MakeDatabaseDirectory(name) : Register(name, location);
    if (created.Is(ErrorCode::kAlreadyExists)) return Exists("database " + name);
    SKEP_TRY(created);
    return {};
  }

  Result<std::string> DatabaseLocation(const std::string& given) override {
    SKEP_ASSIGN(const std::string name, ParseCatalogName(given, "database"));
    SKEP_ASSIGN(const auto last, ReadLastRecord(*store_, DatabaseIn(records_, name)));
    if (last.number > 0) return names_.LocationOf(last.record);
    SKEP_ASSIGN(const bool present, IsDirectory(DatabaseIn(warehouse_, name)));
    if (present || name == kDefaultDatabase) return store_->Canonical(DatabaseIn(warehouse_, name));
    SKEP_ASSIGN(const auto databases, ListDatabases());
    return Missing("database " + name, DidYouMean(name, databases), "CREATE DATABASE " + name);
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    return List(database, /*only_views=*/false);
  }

  Result<std::vector<std::string>> ListViews(const std::string& database) override {
    return List(database, /*only_views=*/true);
  }

  Result<CatalogTable> CreateTable(CatalogTable table) override {
    SKEP_ASSIGN(table.name, TableName::Parse(table.name.ToString()));
    SKEP_TRY(Validate(table.definition));
    SKEP_ASSIGN(table.location, ChooseLocation(table));
    SKEP_ASSIGN(const NameEntry found, names_.FindToTake(table.name));
    if (found.table) {
      if (found.has_directory || !table.external || found.table->location != table.location ||
          found.table->definition != table.definition) {
        return Exists(*found.table);
      }
      SKEP_TRY(MakeDirectories(*store_, table.location));
      return table;
    }
    SKEP_TRY(MakeDirectories(*store_, table.location));
    const auto added = names_.Set(found, table);
    if (added.Is(ErrorCode::kAlreadyExists)) return Exists(table);
    SKEP_TRY(added);
    return table;
  }

  Result<CatalogTable> GetTable(const TableName& given) override {
    SKEP_ASSIGN(const TableName name, TableName::Parse(given.ToString()));
    SKEP_ASSIGN(NameEntry found, names_.Find(name));
    if (found.Exists()) return *std::move(found.table);
    if (found.was_renamed) found.table.reset();
    std::string near;
    if (!found.table) {
      SKEP_ASSIGN(const auto tables, ListTables(name.database));
      near = DidYouMean(name.table, tables);
      if (near.empty() && name.database == kDefaultDatabase && ListTables(name.table))
        near = fmt::format("{0} is a database; name one of its tables, as {0}.TABLE", name.table);
    }
    Failure missing = Missing("table " + name.ToString(), near,
                              fmt::format("CREATE TABLE {} ...", name.ToString()));
    if (found.table) {
      missing.error().message += fmt::format(": its directory {} is gone", found.table->location);
    }
    return missing;
  }

  Result<std::vector<std::string>> ListDatabases() override {
    std::vector<std::string> names{std::string(kDefaultDatabase)};
    for (const std::string& directory : {warehouse_, records_}) {
      SKEP_ASSIGN(const auto entries, ListIfPresent(*store_, directory));
      for (const FileInfo& entry : entries) {
        if (!entry.is_directory || !entry.name.ends_with(kDatabaseSuffix)) continue;
        std::string name = entry.name.substr(0, entry.name.size() - kDatabaseSuffix.size());
        if (ParseCatalogName(name, "database").value_or("") == name)
          names.push_back(std::move(name));
      }
    }
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return names;
  }

  Result<void> AlterTable(const TableName& name, const TableChange& change) override {
    while (true) {
      SKEP_ASSIGN(NameEntry found, names_.Find(name));
      if (!found.Exists()) return Missing("table " + name.ToString(), {}, "SHOW TABLES");
      CatalogTable& table = *found.table;
      table.external = change.external().value_or(table.external);
      SKEP_TRY(change.ApplyTo(table.definition));
      auto added = names_.Set(found, table);
      if (!added.Is(ErrorCode::kAlreadyExists)) return added;
    }
  }

  Result<void> ForgetTable(const TableName& name) override {
    SKEP_ASSIGN(const NameEntry found, names_.Find(name));
    if (!found.table) return {};
    return UnlessOvertaken(names_.Clear(found), name.ToString());
  }

  Result<void> Rename(const TableName& from, const TableName& to,
                      const std::string& location) override {
    SKEP_TRY(DatabaseLocation(to.database));
    SKEP_ASSIGN(NameEntry source, names_.Find(from));
    if (!source.Exists()) return Missing("table " + from.ToString(), {}, "SHOW TABLES");
    SKEP_ASSIGN(NameEntry target, names_.FindToTake(to));
    if (target.table) return Exists(*target.table);
    return UnlessOvertaken(names_.Rename(std::move(source), std::move(target), location),
                           fmt::format("{} or {}", from.ToString(), to.ToString()));
  }

  Result<void> CreateView(const CatalogTable& view, bool replace) override {
    SKEP_TRY(Validate(view.definition));
    SKEP_TRY(DatabaseLocation(view.name.database));
    while (true) {
      SKEP_ASSIGN(const NameEntry found, names_.FindToTake(view.name));
      if (found.table && !(replace && found.table->view)) return Exists(*found.table);
      auto added = names_.Set(found, view);
      if (!added.Is(ErrorCode::kAlreadyExists)) return added;
    }
  }

 private:
  static Result<void> UnlessOvertaken(Result<void> changed, const std::string& what) {
    if (!changed.Is(ErrorCode::kAlreadyExists)) return changed;
    return Fail(ErrorCode::kConflict, what + " was made, altered or dropped meanwhile",
                "run the statement again");
  }

  static std::string DatabaseIn(const std::string& directory, const std::string& name) {
    return JoinPath(directory, name + std::string(kDatabaseSuffix));
  }

  Result<std::vector<std::string>> List(const std::string& given, bool only_views) {
    SKEP_ASSIGN(const std::string database, ParseCatalogName(given, "database"));
    SKEP_TRY(DatabaseLocation(database));
    SKEP_ASSIGN(const auto entries, ListIfPresent(*store_, JoinPath(records_, database)));
    std::vector<std::string> names;
    for (const FileInfo& entry : entries) {
      if (!entry.is_directory) continue;
      const auto found = names_.Find({.database = database, .table = entry.name});
      // A damaged record is to fail its own table alone.
      if (!found && !found.Is(ErrorCode::kCorrupt)) return Failure(found.error());
      if (found ? found->Exists() && (!only_views || found->table->view) : !only_views)
        names.push_back(entry.name);
    }
    return names;
  }

  Failure Exists(const CatalogTable& table) const {
    return Exists((table.view ? "view " : "table ") + table.name.ToString());
  }

  Failure Exists(const std::string& what) const {
    return Fail(ErrorCode::kAlreadyExists,
                fmt::format("{} already exists in the warehouse {}", what, warehouse_),
                "add IF NOT EXISTS to keep it as it is");
  }

  Failure Missing(const std::string& what, const std::string& near,
                  const std::string& statement) const {
    return Fail(
        ErrorCode::kNotFound, fmt::format("{} not found in the warehouse {}", what, warehouse_),
        near.empty() ? fmt::format(R"(check --warehouse, or run skep sql "{}")", statement) : near);
  }

  Result<bool> IsDirectory(const std::string& path) {
    SKEP_ASSIGN(const auto info, StatIfPresent(*store_, path));
    return info && info->is_directory;
  }

  Result<void> MakeDatabaseDirectory(const std::string& name) {
    SKEP_TRY(MakeDirectories(*store_, warehouse_));
    SKEP_TRY(store_->MakeDirectory(DatabaseIn(warehouse_, name), {}));
    return store_->SyncDirectory(warehouse_);
  }

  Result<void> Register(const std::string& database, const std::string& location) {
    SKEP_ASSIGN(const std::string canonical, store_->Canonical(location));
    SKEP_TRY(MakeDirectories(*store_, canonical));
    return AddRecord(*store_, DatabaseIn(records_, database), 1, names_.RecordAt(canonical));
  }

  Result<std::string> ChooseLocation(const CatalogTable& table) {
    SKEP_ASSIGN(const std::string database, DatabaseLocation(table.name.database));
    if (table.location.empty() && IsHiddenName(table.name.table)) {
      return Fail(
          ErrorCode::kBadInput,
          fmt::format("Hive would skip the directory {} as hidden", Quote(table.name.table)),
          R"(choose a name that does not start with "_", or give a LOCATION)");
    }
    SKEP_ASSIGN(std::string location,
                store_->Canonical(table.location.empty() ? JoinPath(database, table.name.table)
                                                         : table.location));
    if (IsWithin(records_, location) || IsWithin(location, records_)) {
      return Fail(
          ErrorCode::kRefused,
          fmt::format("the location {} overlaps the catalog's own files in {}", location, records_),
          "give the table a directory of its own, or choose another --warehouse");
    }
    return location;
  }

  std::shared_ptr<Store> store_;
  std::string warehouse_;
  std::string records_;
  EmbeddedNames names_;
};

}  // namespace

Result<std::unique_ptr<Catalog>> OpenEmbeddedCatalog(std::shared_ptr<Store> store,
                                                     std::string_view warehouse) {
  SKEP_ASSIGN(std::string path, store->Canonical(warehouse));
  return std::make_unique<EmbeddedCatalog>(std::move(store), std::move(path));
}

}  // namespace skep
