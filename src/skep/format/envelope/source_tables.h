#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"

namespace skep {

// Which tables at the source a command takes the changes of. Safe to call from any thread.
class SourceTables {
 public:
  // From --source-table. Without patterns, all changes must be of one table.
  explicit SourceTables(std::vector<std::string> patterns) : patterns_(std::move(patterns)) {}

  // `table` is as "shop.orders", or empty if the change names none. Fails with kBadInput if the
  // patterns need a name, and with kRefused for a second table: it is open which of them is meant.
  Result<bool> Takes(const std::string& table);

  bool has_patterns() const { return !patterns_.empty(); }
  // Without patterns, the table that changes have named so far, if any.
  std::string only_table() const;
  // For the first few tables that were passed over, once each, so that a slip in a pattern shows.
  std::vector<std::string> TakeNotices();

 private:
  const std::vector<std::string> patterns_;
  mutable std::mutex mutex_;
  std::string only_table_;
  std::vector<std::string> passed_over_;
  std::size_t noticed_ = 0;
};

}  // namespace skep
