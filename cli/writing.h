#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "command.h"
#include "output.h"
#include "skep/commit/entry.h"
#include "skep/compact/left_file.h"
#include "skep/ops/append.h"
#include "skep/table/leftovers.h"

// Flags and output that the writing commands share.
namespace skep::cli {

void DeclareWriteFlags(Arguments& arguments, WriteOptions& options);
// The table, the inputs and the flags of append and overwrite.
void DeclareLoadArguments(Arguments& arguments, AppendOptions& options);
// Which files compact and inspect look at, and what they count as small.
void DeclareScopeFlags(Arguments& arguments, std::string& where, Duration& min_age,
                       std::int64_t& target_bytes);
// How a delimited field spells NULL and numbers.
void DeclareFieldFlags(Arguments& arguments, CsvOptions& csv);
// For a flag with two values. Fails with kUsage.
Result<bool> ChooseFirst(const std::string& text, std::string_view first, std::string_view second);
void DeclareNotBucketed(Arguments& arguments, bool& not_bucketed);
void DeclareRetain(Arguments& arguments, std::optional<Duration>& retain);

// Prints the summary, whose text begins with `headline`. In a dry run, each partition comes first.
void PrintWrite(const Invocation& invocation, const WriteSummary& summary, std::string headline);

Record ToRecord(std::string_view type, const Invocation& invocation, const WriteSummary& summary);
Record ToRecord(const LeftFile& file);
Record ToRecord(const std::string& table, const Leftover& leftover);
std::vector<Record> ToRecords(const std::vector<OffsetRange>& ranges);

std::string Describe(const Leftover& leftover);
// "1,000 rows in 3 files (1.2 MiB)".
std::string DescribeRows(const WriteSummary& summary);
// "; 3 files out, kept for undo", or nothing.
std::string DescribeRemoved(const WriteSummary& summary);
// " (commit 7)", or nothing without a commit.
std::string DescribeCommit(const WriteSummary& summary);

}  // namespace skep::cli
