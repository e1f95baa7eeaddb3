#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <string>
#include <vector>
#include "skep/base/result.h"
#include "skep/rows/column/time_formats.h"
#include "skep/rows/column/value_fault.h"
#include "skep/rows/value_options.h"
#include "skep/schema/time.h"
#include "skep/schema/time_pattern.h"

namespace skep {

// Reads the times in the input: in the options' format if that matches, else year-first or with
// the month's name. A number is read from its text. Safe to call from any thread.
class TimeParser {
 public:
  // Fails with kUsage.
  static Result<TimeParser> Make(const ValueOptions& options);

  // The parser for a column, by its dotted name. It lasts as long as this one stays where it is.
  const TimeParser& For(std::string_view column) const;
  bool has_column_formats() const { return !of_columns_.empty(); }

  ValueFault ParseInstant(std::string_view text, std::int64_t& instant) const;
  // The time as written. One with an offset, or an epoch number, is as the zone's clocks show it.
  ValueFault ParseWallClock(std::string_view text, std::int64_t& local) const;
  // The date as written, whatever its offset. An epoch number must be midnight in the zone.
  ValueFault ParseDate(std::string_view text, std::int32_t& days) const;

  bool has_format() const { return reads_epochs() || pattern_; }
  bool reads_epochs() const { return epoch_ != nullptr; }
  // Whether the format shows no time of day.
  bool reads_dates() const;
  const TimeZone& zone() const { return zone_; }
  const ValueOptions& options() const { return options_; }

 private:
  Result<void> SetFormat(std::string_view format);
  ValueFault ReadEpoch(std::string_view text, std::int64_t& instant) const;
  bool IsLikelyOtherUnit(std::string_view text, std::int64_t instant) const;
  ValueFault ReadDayNumber(std::string_view text, std::int64_t& local) const;
  ValueFault ReadCalendar(std::string_view text, TimeReading& reading) const;

  ValueOptions options_;
  TimeZone zone_;
  std::optional<TimePattern> pattern_;
  const EpochUnit* epoch_ = nullptr;
  bool takes_any_epoch_ = false;
  std::string column_;  // Of one of `of_columns_`.
  std::vector<TimeParser> of_columns_;
};

}  // namespace skep
