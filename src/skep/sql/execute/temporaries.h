#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include <vector>
#include "skep/query/query.h"
#include "skep/sql/check/forecast.h"
#include "skep/storage/posix.h"
#include "skep/table/context.h"

namespace skep {

struct TemporaryView {
  query::View view;
  // The names without a database by which its text means tables of the catalog.
  std::set<std::string> lasting_names;
};

// The views and tables that end with their script. The tables lie in a warehouse of their own under
// TMPDIR, which only the user can enter. If the process is killed, the next one that makes such a
// warehouse deletes it.
class Temporaries {
 public:
  // While a script is checked, the tables are only foreseen.
  Temporaries(Context context, bool is_check);
  Temporaries(const Temporaries&) = delete;
  ~Temporaries();

  // As in Spark, a view has no database, unless it is global.
  static std::string KeyOf(const TableName& view);
  const TemporaryView* FindView(const TableName& name) const;

  // As in Hive, a table has one, and hides the catalog's table of that name.
  bool HasTable(const TableName& name) const { return tables.contains(name.ToString()); }
  // Those of the tables there, and of the views that have no database.
  std::vector<std::string> NamesIn(const std::string& database) const;
  // Makes the warehouse and the database, if they are missing.
  Result<void> Open(const std::string& database);
  // The rest are for use after that.
  const Context& context() const { return context_; }
  Catalog* catalog() const { return catalog_.get(); }
  Forecast* forecast() const { return forecast_; }

  std::map<std::string, TemporaryView> views;
  // Not asked of their catalog: if its files were lost, a name would come to mean another table.
  std::set<std::string> tables;

 private:
  Result<void> MakeWarehouse();

  Context context_;
  std::optional<Descriptor> lock_;
  std::unique_ptr<Catalog> catalog_;
  Forecast* forecast_ = nullptr;
};

}  // namespace skep
