#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "skep/base/result.h"
#include "skep/table/context.h"
#include "skep/table/leftover.h"
#include "skep/table/scope.h"

namespace skep {

struct VacuumOptions {
  std::string target;              // A table, or a database.
  std::optional<Duration> retain;  // In place of each commit's own.
  bool remove_leftovers = false;   // Other tools' staging directories; needs `older_than`.
  // How long a leftover, or the files of a writer on another host, must have lain untouched.
  std::optional<Duration> older_than;
  TableScope scope;
};

struct VacuumedLeftover {
  Leftover leftover;
  bool removed = false;
};

struct VacuumedTable {
  std::string table;
  std::int64_t files_removed = 0;  // Expired ones, and those that dead writers staged.
  std::int64_t bytes_removed = 0;
  std::int64_t transactions_aborted = 0;
  std::optional<std::int64_t> commit;
  std::vector<VacuumedLeftover> leftovers;
};

// Deletes what no reader and no undo needs.
Result<std::vector<VacuumedTable>> Vacuum(const Context& context, const VacuumOptions& options);

}  // namespace skep
