#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "skep/compact/planner.h"
#include "skep/compact/warehouse_options.h"

// In which order a run merges the partitions of many tables, and where it stops. Pure.
namespace skep {

inline constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

// A partition that seems to have work.
struct Prospect {
  std::size_t table = 0;
  PartitionOutlook outlook;
  double urgency = 1;  // As UrgencyOf.
  std::string room;    // The path of the quota that retained files count against, if any.

  MergeWork done;
  bool is_waiting = true;  // Not all of it has been tried.
};

// How much more a saved file is worth under this quota than under none.
double UrgencyOf(const Quota& quota);

// Whether the quota is so far from full that it does not matter what is retained in it.
bool IsAmple(const Quota& quota, const MergeWork& work);

// What a run may still add while the files that it replaces are retained. It never has more
// retained than it leaves free, so that other writers keep their room.
class Room {
 public:
  // `state` has the quota and what is retained in it.
  explicit Room(Shortage state);

  std::int64_t bytes() const { return bytes_; }
  std::int64_t outputs() const { return outputs_; }
  void Charge(const MergeWork& work);
  void NoteWaiting(const MergeWork& work);
  const Shortage& state() const { return state_; }

 private:
  Shortage state_;
  std::int64_t bytes_ = kUnlimited;
  std::int64_t outputs_ = kUnlimited;
};

// Partitions of one table that are merged together.
struct Errand {
  std::size_t table = 0;
  std::vector<Prospect*> prospects;
  std::int64_t most_bytes = 0;  // As in RunLimits.
};

class Schedule {
 public:
  // A prospect whose room is not among `rooms` needs none.
  Schedule(std::vector<Prospect> prospects, std::int64_t budget_bytes,
           std::map<std::string, Room> rooms);

  // The best of the rest that is about equally good, and fits, for different tables. Empty at the
  // end. What has been done must be charged before the next call.
  std::vector<Errand> NextRound();
  void Charge(Prospect& prospect, const MergeWork& work);

  // The best first.
  const std::vector<Prospect>& prospects() const { return prospects_; }
  std::vector<Shortage> Shortages() const;

 private:
  std::vector<Prospect> prospects_;
  std::size_t next_ = 0;
  std::int64_t budget_bytes_;
  std::map<std::string, Room> rooms_;
};

}  // namespace skep
