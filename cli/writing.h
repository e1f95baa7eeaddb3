#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "command.h"
#include "output.h"
#include "skep/commit/entry.h"
#include "skep/ops/append.h"

// Flags and output that the writing commands share.
namespace skep::cli {

void DeclareWriteFlags(Arguments& arguments, WriteOptions& options);
// The table, the inputs and the flags of append and overwrite.
void DeclareLoadArguments(Arguments& arguments, AppendOptions& options);
void DeclareRetain(Arguments& arguments, std::optional<Duration>& retain);

// Prints the summary, whose text begins with `headline`. In a dry run, each partition comes first.
void PrintWrite(const Invocation& invocation, const WriteSummary& summary, std::string headline);

Record ToRecord(std::string_view type, const Invocation& invocation, const WriteSummary& summary);
std::vector<Record> ToRecords(const std::vector<OffsetRange>& ranges);

// "1,000 rows in 3 files (1.2 MiB)".
std::string DescribeRows(const WriteSummary& summary);
// "; 3 files out, kept for undo", or nothing.
std::string DescribeRemoved(const WriteSummary& summary);
// " (commit 7)", or nothing without a commit.
std::string DescribeCommit(const WriteSummary& summary);

}  // namespace skep::cli
