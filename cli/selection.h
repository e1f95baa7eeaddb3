#pragma once

#include <string>
#include <vector>

#include "command.h"
#include "output.h"
#include "skep/table/scope.h"

namespace skep::cli {

// The arguments that choose tables and databases, and what became of the tables that a command
// could not work on.
class TableSelection {
 public:
  void Declare(Arguments& arguments);
  // Its functions print, and count. `invocation` must outlive the result.
  TableScope Scope(const Invocation& invocation);

  // What was asked for, for messages.
  std::string name() const;
  const std::vector<SkippedTable>& skipped() const { return skipped_; }
  const std::vector<FailedTable>& failed() const { return failed_; }
  Record WithCounts(Record summary) const;
  // "; passed over 3 tables (1 acid, 2 view); 1 table failed", or nothing.
  std::string Describe() const;
  // That of a commit left unfinished, else 1 if any table has failed.
  int status() const;

 private:
  std::map<std::string, std::int64_t> SkippedByKind() const;

  TableScope given_;
  std::vector<SkippedTable> skipped_;
  std::vector<FailedTable> failed_;
};

}  // namespace skep::cli
