#pragma once

#include <string>

#include "skep/base/result.h"
#include "skep/commit/log.h"
#include "skep/format/rows.h"
#include "skep/format/value_options.h"
#include "skep/ops/write_options.h"
#include "skep/table/context.h"
#include "skep/table/table.h"
#include "skep/write/table_writer.h"

// The steps that the writing commands share.
namespace skep {

struct WriteSetup {
  ValueOptions values;
  WriterOptions writer;
};

// Resolves the flags against the table's settings, and refuses what cannot be written. Changes
// nothing.
Result<WriteSetup> SetUpWrite(const Context& context, const Table& table,
                              const WriteOptions& options, bool has_record_times);

// The table's log, with any interrupted commit finished and dead writers' files deleted.
Result<Log> OpenForWriting(const Context& context, const Table& table);

// Deletes what has expired. A failure is only a notice: it costs space, not rows.
void SweepQuietly(const Log& log);

WriteSummary Summarize(const Table& table, const Entry& entry);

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
