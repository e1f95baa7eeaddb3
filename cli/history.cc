#include "skep/ops/history.h"

#include <fmt/format.h>

#include <algorithm>
#include "flags.h"
#include "reports.h"
#include "skep/base/text.h"

namespace skep::cli {
namespace {

Record CommitRecord(const LoggedCommit& entry) {
  std::vector<Record> offsets;
  offsets.reserve(entry.offsets.size());
  for (const auto& [topic, partition, offset] : entry.offsets) {
    offsets.push_back(
        Record().Text("topic", topic).Number("partition", partition).Number("offset", offset));
  }
  return Record("commit")
      .Number("commit", entry.id.number)
      .Text("txn", entry.id.txn)
      .Text("time", FormatTime(entry.time))
      .Text("operation", entry.operation)
      .Text("status", ToString(entry.status))
      .Text("user", entry.user)
      .Text("host", entry.host)
      .Texts("partitions", entry.partitions)
      .Number("rows", entry.rows())
      .Number("files_added", entry.files_added)
      .Number("files_removed", entry.files_removed)
      .Number("reverts", entry.reverts.transform([](const CommitId& id) { return id.number; }))
      .Flag("reverts_later", entry.reverts_later)
      .Text("idempotency_key", entry.idempotency_key)
      .Text("query", entry.batch.query)
      .Number("batch", entry.batch.query.empty() ? std::nullopt : std::optional(entry.batch.number))
      .Text("note", entry.note)
      .Number("tombstones", entry.tombstones)
      .Number("skipped_records", entry.skipped_records)
      .Number("filtered_records", entry.filtered_records)
      .Number("extra_rows", entry.extra_rows)
      .Number("rejects", entry.rejects())
      .Number("empty_offsets", entry.empty_offsets())
      .Number("late_rows", entry.late_rows)
      .Texts("completed", entry.completed)
      .List("consumed", ToRecords(entry.consumed))
      .List("lost", ToRecords(entry.lost))
      .List("offsets", offsets);
}

std::string DescribePartitions(const std::vector<std::string>& partitions) {
  constexpr std::size_t kMostNamed = 3;
  if (partitions.size() <= kMostNamed) return Join(partitions, ", ");
  return fmt::format("{} from {} to {}", Count(std::ssize(partitions), "partition"),
                     partitions.front(), partitions.back());
}

std::string Details(const LoggedCommit& entry) {
  std::vector<std::string> parts;
  if (entry.status != CommitStatus::kDone) parts.emplace_back(ToString(entry.status));
  if (entry.reverts) {
    parts.push_back(fmt::format("reverts commit {}{}", entry.reverts->number,
                                entry.reverts_later ? " and all later ones" : ""));
  }
  if (!entry.partitions.empty()) parts.push_back(DescribePartitions(entry.partitions));
  if (!entry.consumed.empty()) {
    const std::string& topic = entry.consumed.front().topic;
    parts.push_back((topic == entry.consumed.back().topic ? topic + " " : "") +
                    DescribeRanges(entry.consumed));
  }
  for (const auto& [count, noun] :
       {std::pair(entry.rejects(), "reject"), std::pair(entry.tombstones, "tombstone"),
        std::pair(entry.skipped_records, "skipped record"),
        std::pair(entry.filtered_records, "filtered record"),
        std::pair(entry.empty_offsets(), "empty offset"), std::pair(entry.late_rows, "late row")}) {
    if (count > 0) parts.push_back(Count(count, noun));
  }
  if (!entry.lost.empty()) parts.push_back(DescribeLoss(entry.lost));
  if (!entry.idempotency_key.empty()) parts.push_back("key " + Quote(entry.idempotency_key));
  if (!entry.batch.query.empty())
    parts.push_back(
        fmt::format("batch {} of query {}", entry.batch.number, Quote(entry.batch.query)));
  if (!entry.note.empty()) parts.push_back(entry.note);
  return Join(parts, "; ");
}

class HistoryCommand final : public Command {
  Help help() const override {
    return {"history",
            "List a table's commits, newest first",
            {"skep history web.clicks --limit 10",
             "skep history web.clicks --where dt=2026-01-05 --json"}};
  }

  void Declare(Arguments& arguments) override {
    DeclareTable(arguments, options_.table);
    arguments.Text("--where", "CONDITION", options_.where,
                   "Only the commits that changed one of these partitions");
    arguments.Number("--limit", options_.limit, "How many commits (default: all that are kept)");
  }

  Result<void> Run(const Invocation& invocation) override {
    constexpr std::string_view kLayout = "{:>6}  {:24}  {:9}  {:>11}  {:>6}  {:>7}  {:{}}  {}";
    SKEP_ASSIGN(const TableHistory history, History(invocation.context, options_));
    const auto author = [](const LoggedCommit& entry) {
      return entry.host.empty() ? entry.user : entry.user + "@" + entry.host;
    };
    std::size_t width = 2;
    for (const LoggedCommit& entry : history.commits) width = std::max(width, author(entry).size());
    if (!invocation.json && !history.commits.empty()) {
      Print(invocation, {},
            fmt::format(kLayout, "commit", "time", "operation", "rows", "added", "removed", "by",
                        width, "details"));
    }
    for (const LoggedCommit& entry : history.commits) {
      std::string line =
          fmt::format(kLayout, entry.id.number, FormatTime(entry.time), entry.operation,
                      fmt::group_digits(entry.rows()), entry.files_added, entry.files_removed,
                      author(entry), width, Details(entry));
      line.erase(line.find_last_not_of(' ') + 1);
      Print(invocation, CommitRecord(entry), line);
    }
    const std::string none = options_.where.empty() || history.state_directory.empty()
                                 ? "skep has made no commit to " + history.table
                                 : "no commit in the log has changed those partitions";
    Print(invocation,
          Record("summary")
              .Text("table", history.table)
              .Text("location", history.location)
              .Text("state_dir", history.state_directory)
              .Number("commits", std::ssize(history.commits)),
          history.commits.empty() ? none : "");
    return {};
  }

  HistoryOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeHistory() { return std::make_unique<HistoryCommand>(); }

}  // namespace skep::cli
