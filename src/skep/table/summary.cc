#include "skep/table/summary.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/schema/partition.h"
#include "skep/storage/path.h"

namespace skep {

WriteSummary Summarize(const Table& table, const Entry& entry) {
  WriteSummary summary{.table = table.label(),
                       .rows = entry.rows(),
                       .rejects = entry.rejects(),
                       .location = table.location,
                       .filtered_records = entry.filtered_records};
  std::set<std::string> copied;
  std::map<std::string, PartitionChange> changes;
  for (const StagedFile& file : entry.added) {
    if (!file.copy_of.empty()) {
      copied.insert(file.copy_of);
      continue;
    }
    summary.files_added += 1;
    summary.bytes_added += file.identity.size;
    PartitionChange& change = changes[FolderOf(file)];
    change.rows += file.rows;
    change.files_added += 1;
  }
  summary.partitions = std::ssize(changes) - (changes.contains("") ? 1 : 0);
  for (const TableFile& file : entry.removed) {
    if (IsHiddenName(NameOf(file.path)) || copied.contains(file.path)) continue;
    summary.files_removed += 1;
    changes[FolderOf(file)].files_removed += 1;
  }
  for (const std::string& path : entry.dropped_partitions) changes[path].dropped = true;
  for (auto& [path, change] : changes) {
    change.path = path;
    summary.changes.push_back(std::move(change));
  }
  if (entry.retain > Duration(0)) summary.files_retained = summary.files_removed;
  if (!entry.id.txn.empty()) summary.commit = entry.id.number;
  return summary;
}

void Accumulate(const WriteSummary& commit, WriteSummary& total) {
  total.rows += commit.rows;
  total.rejects += commit.rejects;
  total.filtered_records += commit.filtered_records;
  total.files_added += commit.files_added;
  total.bytes_added += commit.bytes_added;
  total.files_removed += commit.files_removed;
  total.files_retained += commit.files_retained;
  total.commit = commit.commit;
  total.commit_time += commit.commit_time;
}

void ReportUnknownFields(const Context& context, const UnknownFields& found, UnknownFields& seen) {
  const UnknownFields before = seen;
  MergeUnknownFields(found, seen);
  std::vector<std::string> names;
  for (const auto& [name, count] : seen) {
    if (before.contains(name)) continue;
    names.push_back(
        fmt::format("{} ({})", name.empty() ? "others" : Quote(name), Count(count, "time")));
  }
  if (!names.empty()) {
    context.notify("warning: the table has no column for these fields, which are left out: " +
                   Join(names, ", "));
  }
}

bool ReportNullPartitions(const Context& context, const Entry& entry) {
  std::int64_t rows = 0;
  std::string key;
  for (const StagedFile& file : entry.added) {
    const std::string folder = FolderOf(file);
    for (const std::string_view name : Split(folder, '/')) {
      if (const auto segment = ParsePartitionSegment(name); segment && !segment->value) {
        rows += file.rows;
        key = segment->key;
        break;
      }
    }
  }
  if (rows == 0) return false;
  context.notify(fmt::format(
      "warning: {} had no value for the partition key {} and went to {}; --partition or --derive "
      "gives a key its value",
      Count(rows, "row"), key, PartitionSegment(key, std::nullopt)));
  return true;
}

}  // namespace skep
