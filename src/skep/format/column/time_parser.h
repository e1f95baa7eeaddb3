#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "skep/base/result.h"
#include "skep/format/column/value_fault.h"
#include "skep/format/value_options.h"
#include "skep/schema/time.h"
#include "skep/schema/time_pattern.h"

namespace skep {

// Reads the times in the input: in the options' format if that matches, else year-first or with
// the month's name. A number is read from its text. Safe to call from any thread.
class TimeParser {
 public:
  // Fails with kUsage.
  static Result<TimeParser> Make(const ValueOptions& options);

  ValueFault ParseInstant(std::string_view text, std::int64_t& instant) const;
  // The date as written, whatever its offset. An epoch number must be midnight in the zone.
  ValueFault ParseDate(std::string_view text, std::int32_t& days) const;

  bool reads_epochs() const { return epoch_scale_.has_value(); }
  const TimeZone& zone() const { return zone_; }
  const ValueOptions& options() const { return options_; }

 private:
  ValueFault ReadEpoch(std::string_view text, std::int64_t& instant) const;
  ValueFault ReadCalendar(std::string_view text, TimeReading& reading) const;

  ValueOptions options_;
  TimeZone zone_;
  std::optional<TimePattern> pattern_;
  std::optional<int> epoch_scale_;  // The power of ten that turns the number into microseconds.
};

}  // namespace skep
