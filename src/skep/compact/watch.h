#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "skep/compact/planner.h"

namespace skep {

// What a run that is repeated remembers, so that it lists only the partitions that may have
// changed. A directory's time tells that. Where it has none, a partition is listed the more rarely
// the older its files are. Each is listed once a day in any case. One thread at a time for a table.
class Watch {
 public:
  // The names of the partitions to list. For a while after NoteFailure, that failure again.
  Result<std::vector<std::string>> FindDue(const Context& context, const Table& table);
  // For one of those that has nothing to merge.
  void NoteQuiet(const Context& context, const std::string& table, const PartitionOutlook& outlook);
  void NoteFailure(const Context& context, const std::string& table, const Error& error);
  // Forgets the tables that FindDue has not been asked for since the last call.
  void EndPass();

 private:
  struct Watched {
    std::size_t definition = 0;  // A hash, with the location and the settings.
    // By a hash of a partition's name and its directory's time: when to list it again.
    std::unordered_map<std::size_t, Duration> quiet_until;
    std::map<std::string, std::int64_t> times_of_due;
    Error failure;
    Duration rest{};
    Duration rests_until{};
    bool was_asked = false;
  };

  Watched& Find(const std::string& table);

  std::mutex mutex_;
  std::map<std::string, Watched> tables_;
};

// Merging a partition whenever it gains a file would rewrite its large file again and again.
bool IsWorthMergingNow(const PartitionOutlook& outlook, Time now);

}  // namespace skep
