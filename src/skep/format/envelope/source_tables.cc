#include "skep/format/envelope/source_tables.h"

#include <fnmatch.h>

#include <algorithm>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

constexpr std::size_t kMostTablesNoticed = 10;

// A pattern may leave out the database and the schema.
bool NamesTable(const std::string& pattern, const std::string& table) {
  constexpr int kFlags = FNM_CASEFOLD | FNM_NOESCAPE;
  return fnmatch(pattern.c_str(), table.c_str(), kFlags) == 0 ||
         fnmatch(("*." + pattern).c_str(), table.c_str(), kFlags) == 0;
}

}  // namespace

Result<bool> SourceTables::Takes(const std::string& table) {
  if (table.empty()) {
    if (!has_patterns()) return true;
    return Fail(ErrorCode::kBadInput, "the change does not name its table, for --source-table");
  }
  if (std::ranges::any_of(patterns_, [&](const auto& each) { return NamesTable(each, table); }))
    return true;
  const std::scoped_lock lock(mutex_);
  if (has_patterns()) {
    if (passed_over_.size() < kMostTablesNoticed && !std::ranges::contains(passed_over_, table))
      passed_over_.push_back(table);
    return false;
  }
  if (only_table_.empty()) only_table_ = table;
  if (table == only_table_) return true;
  return Fail(
      ErrorCode::kRefused,
      fmt::format("there are changes of several tables: {} and {}", Quote(only_table_),
                  Quote(table)),
      "name those to load with --source-table, as in 'shop.orders' or, for shards, 'orders_*'");
}

std::string SourceTables::only_table() const {
  const std::scoped_lock lock(mutex_);
  return only_table_;
}

std::vector<std::string> SourceTables::TakeNotices() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> notices;
  for (; noticed_ < passed_over_.size(); ++noticed_) {
    notices.push_back(fmt::format("skipping the changes of {}, which --source-table does not name",
                                  Quote(passed_over_[noticed_])));
  }
  return notices;
}

}  // namespace skep
