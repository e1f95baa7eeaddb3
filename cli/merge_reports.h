#pragma once

#include <string>

#include "command.h"
#include "output.h"
#include "skep/compact/warehouse_options.h"

// What compact and keep print.
namespace skep::cli {

// "merged 40 files into 2 (1.2 MiB)".
std::string DescribeMerge(const Invocation& invocation, const WriteSummary& summary);
void PrintLeft(const Invocation& invocation, const LeftFile& file);
// As CompactTablesOptions::on_merged.
void PrintMerged(const Invocation& invocation, const CompactSummary& table);
void PrintShortage(const Invocation& invocation, const Shortage& shortage);

WriteSummary TotalOf(const CompactTablesSummary& run);
Record ToRecord(std::string_view type, const Invocation& invocation,
                const CompactTablesSummary& run);

}  // namespace skep::cli
