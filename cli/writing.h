#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "command.h"
#include "output.h"
#include "skep/commit/entry.h"
#include "skep/ops/write_options.h"

// Flags and output that the writing commands share.
namespace skep::cli {

void DeclareWriteFlags(Arguments& arguments, WriteOptions& options);

Record ToRecord(std::string_view type, const Invocation& invocation, const WriteSummary& summary);
std::vector<Record> ToRecords(const std::vector<OffsetRange>& ranges);

// "1,000 rows in 3 files (1.2 MiB)".
std::string DescribeRows(const WriteSummary& summary);
// " (commit 7)", or nothing without a commit.
std::string DescribeCommit(const WriteSummary& summary);

}  // namespace skep::cli
