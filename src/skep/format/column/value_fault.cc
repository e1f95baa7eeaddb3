#include "skep/format/column/value_fault.h"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "skep/base/text.h"
#include "skep/schema/time_pattern.h"

namespace skep {
namespace {

bool Matches(const std::string& pattern, std::string_view text) {
  TimeReading reading;
  return TimePattern::Compile(pattern)->Read(text, reading) && reading.civil.IsValid() &&
         !reading.contradictory;
}

// Judged by size: the unit that puts the time in this era.
std::string_view LikelyEpoch(std::string_view text) {
  TakeChar(text, '-');
  if (text.empty() || text.find_first_not_of("0123456789.") != std::string_view::npos) return {};
  const std::size_t digits = std::min(text.find('.'), text.size());
  // A shorter number is more likely a spreadsheet's day or a date than a time before 1973.
  if (digits < 9 || std::ranges::count(text, '.') > 1) return {};
  if (digits <= 11) return "epoch_s";
  if (digits <= 14) return "epoch_ms";
  return digits <= 17 ? "epoch_us" : "epoch_ns";
}

std::string TimeFormatHint(std::string_view text, const ValueOptions& options) {
  std::vector<std::string> likely = LikelyTimeFormats(text);
  const std::string_view epoch = LikelyEpoch(text);
  if (!epoch.empty() && epoch != options.time_format) {
    likely.push_back(fmt::format("--time-format {}", epoch));
  }
  if (!likely.empty()) return "pass " + Join(likely, " or ");
  if (text.size() >= 5 && std::min(text.find_first_not_of("0123456789"), text.size()) == 5) {
    return "if it is a spreadsheet's day number, format the column as dates and save it again";
  }
  return "pass --time-format with the times' pattern, such as 'dd/MM/yyyy HH:mm:ss', or with "
         "epoch_s, epoch_ms or epoch_us";
}

std::string Reason(ValueFault fault, const ValueOptions& options) {
  switch (fault) {
    case ValueFault::kNone:
    case ValueFault::kWrongKind:
      return "it is another kind of value";
    case ValueFault::kNotBoolean:
      return "it is neither true nor false";
    case ValueFault::kNotNumber:
      return "it is not a number";
    case ValueFault::kOutOfRange:
      return "it is out of the type's range";
    case ValueFault::kInexact:
      return "it would have to be rounded";
    case ValueFault::kTooLong:
      return "it is too long";
    case ValueFault::kNotBase64:
      return "it is not Base64";
    case ValueFault::kNotTime:
      if (options.time_format.empty()) return "it is not a year-first time";
      return "it is neither a year-first time nor in the format " + Quote(options.time_format);
    case ValueFault::kNoSuchTime:
      return "there is no such date or time";
    case ValueFault::kTimeOutOfRange:
      return fmt::format("as {} it is outside the years 0001 to 9999", options.time_format);
    case ValueFault::kUnknownZone:
      return "its time zone is not known";
    case ValueFault::kBeyondMicros:
      return "it has digits beyond a microsecond";
    case ValueFault::kNotMidnight:
      return "its time of day would be lost";
    case ValueFault::kColumnFull:
      return "the column's values in one batch would exceed 2 GiB";
  }
  std::unreachable();
}

}  // namespace

std::vector<std::string> LikelyTimeFormats(std::string_view text) {
  std::vector<std::string> likely;
  for (const char* date : {"M/d/yyyy", "d/M/yyyy", "M-d-yyyy", "d-M-yyyy", "d.M.yyyy", "M/d/yy",
                           "d/M/yy", "d MMM yyyy", "d-MMM-yyyy", "d/MMM/yyyy", "MMM d yyyy",
                           "MMM d, yyyy", "MMMM d, yyyy", "EEE, d MMM yyyy", "yyyyMMdd"}) {
    for (const char* time : {"", " H:mm", " H:mm:ss", " H:mm:ss.SSS", " h:mm a", " h:mm:ss a",
                             " HH:mm:ss Z", ":HH:mm:ss Z", "HHmmss", "'T'HHmmssX"}) {
      std::string pattern = std::string(date) + time;
      if (Matches(pattern, text)) likely.push_back("--time-format " + ShellWord(pattern));
    }
  }
  return likely;
}

Error DescribeFault(ValueFault fault, std::string_view what_failed, std::string_view text,
                    const ValueOptions& options) {
  Error error{.code = ErrorCode::kBadInput,
              .message = fmt::format("{}: {}", what_failed, Reason(fault, options))};
  if (fault == ValueFault::kNotTime || fault == ValueFault::kTimeOutOfRange) {
    error.hint = TimeFormatHint(text, options);
  } else if (fault == ValueFault::kBeyondMicros) {
    error.hint = "pass --truncate-times to drop those digits";
  } else if (fault == ValueFault::kNotMidnight) {
    error.hint = "use a TIMESTAMP column, or --derive for a partition key";
  }
  return error;
}

}  // namespace skep
