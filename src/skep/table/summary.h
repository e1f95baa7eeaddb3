#pragma once

#include <string>

#include "skep/base/result.h"
#include "skep/commit/entry.h"
#include "skep/rows/rows.h"
#include "skep/table/table.h"
#include "skep/table/write_summary.h"

// What a writing command tells its caller.
namespace skep {

WriteSummary Summarize(const Table& table, const Entry& entry);

// Adds one commit's counts to those of a run, but for the partitions.
void Accumulate(const WriteSummary& commit, WriteSummary& total);

// Names the fields of `found` that are not yet in `seen`, and adds the counts to it.
void ReportUnknownFields(const Context& context, const UnknownFields& found, UnknownFields& seen);

// Warns if `entry` has rows whose partition key is NULL, and returns whether it did.
bool ReportNullPartitions(const Context& context, const Entry& entry);

// Gives a failure that says nothing of the table's state this one.
template <typename T>
Result<T> WithState(Result<T> result, const std::string& state) {
  if (!result && result.error().state.empty() && !result.Is(ErrorCode::kUsage) &&
      !result.Is(ErrorCode::kOutcomeUnknown)) {
    result.error().state = state;
  }
  return result;
}

}  // namespace skep
