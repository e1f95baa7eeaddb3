#include "skep/sql/check/forecast.h"

#include <algorithm>

#include <fmt/format.h>

#include <ranges>
#include "skep/storage/path.h"

namespace skep {
namespace {

Failure NameTaken(const std::string& what) {
  return Fail(ErrorCode::kAlreadyExists, what + " already exists",
              "add IF NOT EXISTS to keep it as it is");
}

}  // namespace

Failure Forecast::Missing(Error error) {
  if (missing_names_unknown_ && error.code == ErrorCode::kNotFound)
    follow_on_codes_.insert(error.code);
  return Failure(std::move(error));
}

std::string Forecast::address() const { return stored_ != nullptr ? stored_->address() : ""; }

Result<void> Forecast::CreateDatabase(const std::string& name, const std::string& location) {
  const auto present = DatabaseLocation(name);
  if (present) return NameTaken("database " + name);
  if (!present.Is(ErrorCode::kNotFound)) return Failure(present.error());
  databases_[name] = location;
  return {};
}

Result<std::string> Forecast::DatabaseLocation(const std::string& name) {
  if (stored_ == nullptr) return "";
  if (const auto found = databases_.find(name); found != databases_.end()) {
    NoteDependence();
    return found->second;
  }
  auto location = stored_->DatabaseLocation(name);
  return location ? location : Missing(location.error());
}

Result<std::vector<std::string>> Forecast::ListDatabases() {
  std::vector<std::string> names;
  if (stored_ != nullptr) {
    SKEP_ASSIGN(names, stored_->ListDatabases());
  }
  names.append_range(databases_ | std::views::keys);
  return names;
}

Result<std::vector<std::string>> Forecast::ListTables(const std::string& database) {
  return ListNames(database, /*only_views=*/false);
}

Result<std::vector<std::string>> Forecast::ListViews(const std::string& database) {
  return ListNames(database, /*only_views=*/true);
}

Result<std::vector<std::string>> Forecast::ListNames(const std::string& database, bool only_views) {
  SKEP_TRY(DatabaseLocation(database));
  std::vector<std::string> names;
  if (stored_ != nullptr && !databases_.contains(database)) {
    SKEP_ASSIGN(names, only_views ? stored_->ListViews(database) : stored_->ListTables(database));
  }
  for (const auto& [name, change] : changes_) {
    if (!name.starts_with(database + ".")) continue;
    std::erase(names, name.substr(database.size() + 1));
    if (change.table && (change.table->view || !only_views))
      names.push_back(change.table->name.table);
  }
  return names;
}

Result<Forecast::Change> Forecast::Look(const TableName& name) {
  if (unknown_names_.contains(name.ToString())) {
    follow_on_codes_.insert(ErrorCode::kRefused);
    return Fail(ErrorCode::kRefused, "an earlier obstacle leaves this open");
  }
  const auto found = changes_.find(name.ToString());
  const bool is_changed = found != changes_.end();
  if (is_changed || databases_.contains(name.database) || stored_ == nullptr) {
    NoteDependence();
    if (is_changed && found->second.table) return found->second;
    return Missing({.code = ErrorCode::kNotFound,
                    .message = fmt::format("table {} not found", name.ToString()),
                    .hint = is_changed ? "an earlier statement drops or renames it"
                                       : "no earlier statement creates it"});
  }
  auto stored = stored_->GetTable(name);
  if (!stored) return Missing(stored.error());
  return Change{.table = *stored, .origin = stored->location};
}

void Forecast::Put(const TableName& name, Change change) {
  unknown_names_.erase(name.ToString());
  changes_.insert_or_assign(name.ToString(), std::move(change));
}

Result<CatalogTable> Forecast::GetTable(const TableName& name) {
  if (written_.contains(name.ToString())) NoteDependence();
  SKEP_ASSIGN(Change change, Look(name));
  return *std::move(change.table);
}

Result<Table> Forecast::Find(const Context& context, const TableName& name, Detail detail) {
  if (stored_ != nullptr && !changes_.contains(name.ToString()) &&
      !databases_.contains(name.database) && !unknown_names_.contains(name.ToString())) {
    auto stored = FindTable(context, name.ToString(), detail);
    return stored ? stored : Missing(stored.error());
  }
  SKEP_ASSIGN(Change change, Look(name));
  CatalogTable& foreseen = *change.table;
  if (change.origin.empty() && foreseen.obstacle.empty())
    return Table{.name = name.ToString(), .definition = foreseen.definition};
  const std::string location = std::exchange(foreseen.location, change.origin);
  SKEP_ASSIGN(Table table, DescribeTable(context, *this, std::move(foreseen), detail));
  table.location = location;
  return table;
}

Result<CatalogTable> Forecast::CreateTable(CatalogTable table) {
  SKEP_TRY(Validate(table.definition));
  SKEP_ASSIGN(const std::string database, DatabaseLocation(table.name.database));
  if (table.location.empty() && !database.empty())
    table.location = JoinPath(database, table.name.table);
  NoteWrite(table.name.ToString(), table.location);
  Put(table.name, {.table = table, .origin = table.location});
  return table;
}

Result<void> Forecast::CreateView(const CatalogTable& view, bool replace) {
  SKEP_TRY(DatabaseLocation(view.name.database));
  if (const auto present = GetTable(view.name); present && !(replace && present->view))
    return NameTaken((present->view ? "view " : "table ") + view.name.ToString());
  Put(view.name, {.table = view});
  return {};
}

Result<void> Forecast::AlterTable(const TableName& name, const TableChange& change) {
  SKEP_ASSIGN(Change altered, Look(name));
  altered.table->external = change.external().value_or(altered.table->external);
  SKEP_TRY(change.ApplyTo(altered.table->definition));
  Put(name, std::move(altered));
  return {};
}

Result<void> Forecast::ForgetTable(const TableName& name) {
  Put(name, {});
  return {};
}

Result<void> Forecast::Rename(const TableName& from, const TableName& to,
                              const std::string& location) {
  SKEP_ASSIGN(Change moved, Look(from));
  SKEP_TRY(DatabaseLocation(to.database));
  if (GetTable(to)) return Fail(ErrorCode::kAlreadyExists, to.ToString() + " already exists");
  if (location != moved.table->location) {
    NoteWrite(from.ToString(), moved.table->location);
    NoteWrite(to.ToString(), location);
  }
  moved.table->name = to;
  moved.table->location = location;
  Put(from, {});
  Put(to, std::move(moved));
  return {};
}

std::string Forecast::NameAt(const std::string& location) const {
  for (const auto& [name, change] : changes_) {
    if (change.table && change.table->location == location) return name;
  }
  return {};
}

Result<void> Forecast::Drop(const CatalogTable& table, bool purge) {
  if (!table.external) {
    NoteWrite(table.name.ToString(), table.location);
    if (!purge) dropped_[table.name.ToString()].push_back(table);
  }
  return ForgetTable(table.name);
}

std::optional<CatalogTable> Forecast::TakeDropped(const TableName& name) {
  std::vector<CatalogTable>& tables = dropped_[name.ToString()];
  if (tables.empty()) return std::nullopt;
  CatalogTable last = std::move(tables.back());
  tables.pop_back();
  return last;
}

void Forecast::NoteWrite(const std::string& table, const std::string& location) {
  written_.insert(table);
  if (!location.empty()) changed_locations_.insert(location);
}

bool Forecast::IsAsStored(const std::string& table) const {
  return stored_ != nullptr && !changes_.contains(table) && !written_.contains(table);
}

bool Forecast::MayChange(const std::string& location) const {
  return std::ranges::any_of(changed_locations_, [&](const std::string& changed) {
    return IsWithin(location, changed) || IsWithin(changed, location);
  });
}

}  // namespace skep
