#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "skep/table/scope.h"
#include "skep/table/table.h"

namespace skep {

// What a name without a dot means if both a database and a table of "default" have it.
enum class BareName : std::uint8_t { kDatabase, kTable };

struct ChosenTable {
  std::string reference;  // For FindTable.
  bool is_named = false;  // By the user, rather than found in a database.
};

// Whether the user has asked for one table, and so is to get its failure as the command's.
Result<bool> NamesOneTable(const Context& context, const std::string& target,
                           const TableScope& scope, BareName bare);

// One command's way through its tables, on which no table's failure stops another. Safe to call
// from any thread. `context` and `scope` must outlive it.
class TableTour {
 public:
  using Visit = std::function<Result<void>(const Table&, const ChosenTable&)>;

  TableTour(const Context& context, const TableScope& scope) : context_(context), scope_(scope) {}

  // Lists the tables. `target` may be empty if the scope has others.
  Result<void> Choose(const std::string& target, BareName bare);
  const std::vector<ChosenTable>& tables() const { return tables_; }
  const TableScope& scope() const { return scope_; }
  bool is_one_table() const { return is_one_table_; }
  // Not while tables are visited.
  const std::vector<SkippedTable>& skipped() const { return skipped_; }
  // Those that were chosen as such, rather than for some of their tables.
  const std::vector<std::string>& whole_databases() const { return whole_databases_; }

  // Finds each table, and hands the outcome of its visit to Record.
  Result<void> VisitAll(const Visit& visit, int threads = 1);
  // Reports a table as skipped or failed. Fails itself only if the tour cannot go on.
  Result<void> Record(const ChosenTable& table, Result<void> outcome);
  void Skip(const SkippedTable& table);
  // The first failure that no TableScope::on_failed has taken. Flags that suit no table are one.
  Result<void> Finish() const;

 private:
  Result<void> AddTarget(Catalog& catalog, const std::string& target, BareName bare);
  Result<void> AddDatabase(Catalog& catalog, const std::string& database, std::string_view tables);
  void Add(ChosenTable table);
  void ReportFailure(const std::string& table, Error error);

  const Context& context_;
  const TableScope& scope_;
  bool is_one_table_ = false;
  std::vector<ChosenTable> tables_;
  std::vector<std::string> whole_databases_;
  std::vector<std::string> idle_patterns_;  // Those that have matched nothing so far.
  std::int64_t matches_ = 0;                // Of the targets, before `include` and `exclude`.

  std::mutex mutex_;
  std::vector<SkippedTable> skipped_;
  Result<void> first_failure_;
  Result<void> first_misuse_;
  bool has_succeeded_ = false;
};

}  // namespace skep
