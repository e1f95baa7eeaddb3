#pragma once

#include <map>
#include <memory>
#include <string>

#include "skep/compact/warehouse_options.h"

namespace skep {

// What one pass has found of the tables that it could not work on, by their names.
struct Troubles {
  std::map<std::string, SkippedTable> skipped;
  std::map<std::string, std::string> failed;  // With the message.
};

// A keeper's figures, as docs/operations.md lists them. Safe to call from any thread.
class KeeperMetrics {
 public:
  KeeperMetrics();
  ~KeeperMetrics();

  void AddMerges(const WriteSummary& merged);
  void AddPass(const CompactTablesSummary& pass, const Troubles& troubles, Duration took, Time now);

  // In Prometheus's text format.
  std::string ToText(bool healthy);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace skep
