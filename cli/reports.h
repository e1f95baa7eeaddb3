#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "command.h"
#include "output.h"
#include "skep/commit/streams.h"
#include "skep/compact/left_file.h"
#include "skep/storage/quota.h"
#include "skep/table/leftover.h"
#include "skep/table/write_summary.h"

// What several commands print, as records and as text.
namespace skep::cli {

inline constexpr int kWorkLeftStatus = 5;
inline constexpr int kInterruptedStatus = 130;
int ExitStatus(ErrorCode code);

// Prints the summary, whose text begins with `headline`. In a dry run, each partition comes first.
void PrintWrite(const Invocation& invocation, const WriteSummary& summary, std::string headline);

Record ToRecord(std::string_view type, const Invocation& invocation, const WriteSummary& summary);
Record ToRecord(std::string_view type, const Error& error);
Record ToRecord(const LeftFile& file);
Record ToRecord(const Quota& quota);
Record ToRecord(const std::string& table, const Leftover& leftover);
std::vector<Record> ToRecords(const std::vector<OffsetRange>& ranges);

std::string Describe(const Leftover& leftover);
// It always names the topics, which may be gone. There must be a range.
std::string DescribeLoss(const std::vector<OffsetRange>& lost);
// "1,000 rows in 3 files (1.2 MiB)".
std::string DescribeRows(const WriteSummary& summary);
// "; 3 files out, kept for undo", or nothing.
std::string DescribeRemoved(const WriteSummary& summary);
// " (commit 7)", or nothing without a commit.
std::string DescribeCommit(const WriteSummary& summary);

}  // namespace skep::cli
