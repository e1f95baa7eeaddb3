#include "skep/sql/execute/temporaries.h"

#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <tuple>
#include <utility>

#include "skep/storage/files.h"
#include "skep/storage/path.h"

namespace skep {
namespace {

constexpr std::string_view kWarehousePrefix = "skep-temporary-tables-";

// Holds no descriptor unless the directory is the user's own, and no living script's.
Descriptor LockWarehouse(const std::string& path) {
  Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (directory && fstat(directory.get(), &status) == 0 && status.st_uid == geteuid() &&
      flock(directory.get(), LOCK_EX | LOCK_NB) == 0)
    return directory;
  return Descriptor(-1);
}

void DeleteAbandoned(Store& store, const std::string& parent) {
  for (const FileInfo& entry : store.List(parent).value_or(std::vector<FileInfo>())) {
    if (!entry.name.starts_with(kWarehousePrefix)) continue;
    const std::string path = JoinPath(parent, entry.name);
    // An empty one may be about to be locked.
    if (const auto inside = store.List(path); !inside || inside->empty()) continue;
    if (const Descriptor lock = LockWarehouse(path)) std::ignore = DeleteTree(store, path);
  }
}

}  // namespace

Temporaries::Temporaries(Context context, bool is_check) : context_(std::move(context)) {
  context_.metastore.clear();
  if (!is_check) return;
  auto forecast = std::make_unique<Forecast>();
  forecast_ = forecast.get();
  catalog_ = std::move(forecast);
}

Temporaries::~Temporaries() {
  if (!lock_) return;
  if (const auto deleted = DeleteTree(*context_.store, context_.warehouse); !deleted)
    context_.notify("warning: temporary tables were not deleted: " + deleted.error().message);
}

std::string Temporaries::KeyOf(const TableName& view) {
  return view.database.empty() ? view.table : view.ToString();
}

const TemporaryView* Temporaries::FindView(const TableName& name) const {
  const auto found = views.find(KeyOf(name));
  return found == views.end() ? nullptr : &found->second;
}

std::vector<std::string> Temporaries::NamesIn(const std::string& database) const {
  std::vector<std::string> names;
  for (const std::string& name : tables) {
    if (name.starts_with(database + ".")) names.push_back(name.substr(database.size() + 1));
  }
  for (const auto& [name, view] : views) {
    if (!name.contains('.')) names.push_back(name);
  }
  return names;
}

Result<void> Temporaries::MakeWarehouse() {
  SKEP_ASSIGN(const std::string parent, context_.store->Canonical(TemporaryDirectory()));
  DeleteAbandoned(*context_.store, parent);
  std::string path = JoinPath(parent, std::string(kWarehousePrefix) + "XXXXXX");
  if (mkdtemp(path.data()) == nullptr) return FailWithTemporaryFile("make");
  Descriptor lock = LockWarehouse(path);
  if (!lock) return FailWithTemporaryFile("lock");
  lock_.emplace(std::move(lock));
  context_.warehouse = path;
  SKEP_ASSIGN(catalog_, context_.OpenCatalog());
  return {};
}

Result<void> Temporaries::Open(const std::string& database) {
  if (!catalog_) SKEP_TRY(MakeWarehouse());
  return Tolerate(ErrorCode::kAlreadyExists, catalog_->CreateDatabase(database, {}));
}

}  // namespace skep
