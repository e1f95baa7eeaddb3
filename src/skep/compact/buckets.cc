#include "skep/compact/buckets.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "skep/storage/path.h"

namespace skep {
namespace {

bool ArePositionsTrue(const TableDefinition& table, const std::set<std::string>& names) {
  const Bucketing buckets = Bucketing::Of(table);
  const auto version = table.properties.find("bucketing_version");
  const bool has_second_hash = version != table.properties.end() && version->second != "1";
  // Spark, whose names have five digits, uses the first hash whatever the table says.
  constexpr std::size_t kSparksDigits = 5;
  int position = 0;
  return std::ranges::all_of(names, [&](const std::string& name) {
    return buckets.BucketOf(name) == position++ &&
           (!has_second_hash || HiveBucketDigits(name).size() != kSparksDigits);
  });
}

}  // namespace

std::vector<MergeGroup> SplitByBucket(const Bucketing& buckets, MergeGroup files) {
  std::map<int, MergeGroup> groups;
  if (!buckets) groups[0] = std::exchange(files, {});
  for (MergeFile& file : files) {
    if (const auto bucket = buckets.BucketOf(NameOf(file.path)))
      groups[*bucket].push_back(std::move(file));
  }
  return groups | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

std::optional<LeftFile> LeaveOtherBuckets(const Table& table, const Partition& partition) {
  if (!partition.has_other_buckets) return std::nullopt;
  const std::string path = partition.DirectoryIn(table.location);
  return LeftFile{.path = path,
                  .reason = path + " has other buckets, or another order, than its table has now"};
}

void AvoidFalseBuckets(const TableDefinition& table, const Partition& partition,
                       const std::string& folder, std::vector<RunCutter>& planned) {
  const Bucketing buckets = Bucketing::Of(table);
  if (!buckets || buckets.is_sparks) return;
  std::set<std::string> names;
  for (const TableFile& file : partition.files) {
    if (FolderOf(file) == folder) names.emplace(NameOf(file.path));
  }
  RunCutter* last = nullptr;
  std::string spared;
  for (RunCutter& cutter : planned) {
    RunCutter trial = cutter;
    for (auto run = trial.Peek(1); !run.empty(); run = trial.Peek(1)) {
      for (const MergeFile& file : run) names.erase(std::string(NameOf(file.path)));
      const std::string_view first = NameOf(run.front().path);
      names.insert(buckets.SuccessorName(first, "part-" + std::string(first), {}));
      if (run.size() > 1) {
        last = &cutter;
        spared = run.back().path;
      }
      trial.Take(run);
    }
  }
  if (last != nullptr && std::ssize(names) == buckets.count && !ArePositionsTrue(table, names))
    last->Drop({&spared, 1});
}

}  // namespace skep
