#include "skep/compact/schedule.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "skep/base/text.h"

namespace skep {
namespace {

// An output, and its share of the log's files and directories.
constexpr std::int64_t kNamesPerOutput = 2;

// A space quota counts replicas, of which there are mostly three.
std::int64_t CopiesUnder(const Quota& quota) { return quota.is_disk ? 1 : 3; }

// Bytes to rewrite for each file saved, less so near a quota.
double CostOf(const Prospect& prospect) {
  constexpr double kSavedByRecoding = 0.01;
  const MergeWork& work = prospect.outlook.work;
  return static_cast<double>(work.bytes) / prospect.urgency /
         std::max(static_cast<double>(work.files_saved()), kSavedByRecoding);
}

// Partitions of one tier share commits, rather than go strictly by rank. Below a MiB a file, the
// time goes by files and not by bytes.
int TierOf(const Prospect& prospect) {
  return std::ilogb(std::max(CostOf(prospect), static_cast<double>(kMiB) / 2));
}

}  // namespace

double UrgencyOf(const Quota& quota) {
  constexpr double kLeastFreeShare = 0.01;
  if (quota.names_limit.value_or(0) <= 0) return 1;
  const double used =
      static_cast<double>(quota.names_used) / static_cast<double>(*quota.names_limit);
  return 1 / std::max(1 - used, kLeastFreeShare);
}

bool IsAmple(const Quota& quota, const MergeWork& work) {
  return quota.names_used + (kNamesPerOutput * work.outputs) <=
             quota.names_limit.value_or(kUnlimited) / 2 &&
         quota.bytes_used + (CopiesUnder(quota) * work.bytes) <=
             quota.bytes_limit.value_or(kUnlimited) / 2;
}

std::string Shortage::ToString() const {
  std::vector<std::string> free;
  if (quota.bytes_limit)
    free.push_back(FormatSize(std::max<std::int64_t>(*quota.bytes_limit - quota.bytes_used, 0)));
  if (quota.names_limit)
    free.push_back(Count(std::max<std::int64_t>(*quota.names_limit - quota.names_used, 0), "name"));
  std::string text = fmt::format(
      "stopped short of the {} of {}, which had {} free, with {} still to merge. `--retain 0` "
      "would merge those without keeping the old files for undo, and free about {}",
      quota.is_disk ? "disk" : "quota", quota.path, Join(free, " and "),
      Count(partitions, "partition"), Count(files_saved, "name"));
  if (retained_files > 0) {
    text += fmt::format(
        ". `skep vacuum --retain 0` would free the {} ({}) that are kept now, and end every undo "
        "and UNDROP",
        Count(retained_files, "file"), FormatSize(retained_bytes));
  }
  return text;
}

Room::Room(Shortage state) : state_(std::move(state)) {
  const Quota& quota = state_.quota;
  if (quota.names_limit)
    outputs_ =
        (*quota.names_limit - quota.names_used - state_.retained_files) / 2 / kNamesPerOutput;
  if (quota.bytes_limit) {
    const std::int64_t free_bytes = (*quota.bytes_limit - quota.bytes_used) / CopiesUnder(quota);
    bytes_ = (free_bytes - state_.retained_bytes) / 2;
  }
}

void Room::Charge(const MergeWork& work) {
  bytes_ -= work.bytes;
  outputs_ -= work.outputs;
  state_.retained_files += work.files;
  state_.retained_bytes += work.bytes;
}

void Room::NoteWaiting(const MergeWork& work) {
  state_.partitions += 1;
  state_.files_saved += work.files_saved();
}

Schedule::Schedule(std::vector<Prospect> prospects, std::int64_t budget_bytes,
                   std::map<std::string, Room> rooms)
    : prospects_(std::move(prospects)),
      budget_bytes_(budget_bytes > 0 ? budget_bytes : kUnlimited),
      rooms_(std::move(rooms)) {
  std::ranges::stable_sort(prospects_, {}, CostOf);
}

std::vector<Errand> Schedule::NextRound() {
  std::vector<Errand> errands;
  std::map<std::size_t, std::size_t> errand_of_table;
  // As they will be if all that the listings promise comes true.
  std::int64_t budget_bytes = budget_bytes_;
  std::map<std::string, Room> rooms = rooms_;
  Room no_room(Shortage{});
  for (int tier = 0; next_ < prospects_.size(); ++next_) {
    Prospect& prospect = prospects_[next_];
    const MergeWork& work = prospect.outlook.work;
    const bool needs_room = rooms.contains(prospect.room);
    Room& room = needs_room ? rooms.at(prospect.room) : no_room;
    const std::int64_t bytes = std::min(budget_bytes, room.bytes());
    const bool fits = work.bytes <= bytes && work.outputs <= room.outputs();
    if (errands.empty()) tier = TierOf(prospect);
    if (!errands.empty() && (!fits || TierOf(prospect) != tier)) break;
    if (!fits) {
      if (needs_room &&
          ((room.bytes() < std::min(work.bytes, budget_bytes)) || work.outputs > room.outputs()))
        rooms_.at(prospect.room).NoteWaiting(work);
      if (prospect.outlook.least_bytes > bytes || bytes <= 0 || work.outputs > room.outputs())
        continue;
      ++next_;
      return {{.table = prospect.table, .prospects = {&prospect}, .most_bytes = bytes}};
    }
    budget_bytes -= work.bytes;
    room.Charge(work);
    const auto [place, is_new] = errand_of_table.emplace(prospect.table, errands.size());
    if (is_new) errands.push_back({.table = prospect.table});
    errands[place->second].prospects.push_back(&prospect);
  }
  return errands;
}

void Schedule::Charge(Prospect& prospect, const MergeWork& work) {
  prospect.done.Add(work);
  budget_bytes_ -= work.bytes;
  if (const auto room = rooms_.find(prospect.room); room != rooms_.end()) room->second.Charge(work);
}

std::vector<Shortage> Schedule::Shortages() const {
  std::vector<Shortage> shortages;
  for (const Room& room : rooms_ | std::views::values) {
    if (room.state().partitions > 0) shortages.push_back(room.state());
  }
  return shortages;
}

}  // namespace skep
