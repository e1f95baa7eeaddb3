#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "skep/query/engine/kernel.h"
#include "skep/schema/time.h"

// What a cast does with one value.
namespace skep::query {

struct Conversion {
  // ANSI's rules, which TRY_CAST and INSERT follow in either mode. Otherwise an integer wraps
  // around, and text for one may have a fraction.
  bool is_strict = true;
  std::string column;  // Of an INSERT, for which a value that does not fit is always an error.
  TimeZone zone;
  bool is_of_constant = false;

  // `in` is no value of the type of `out`. That is NULL or an error, as Slot::Invalid has it.
  void Reject(Cell in, Slot out) const;
  // The same, where it is an error for all but TRY_CAST.
  void RejectInAnyMode(Cell in, Slot out) const;
};

// `in` is not NULL.
using Converter = void (*)(Cell in, Slot out, const Conversion& how);

// Null if no mode has a cast between those kinds.
Converter FindConverter(const SqlType& from, const SqlType& to);

// As CAST shows a value, or "null" for one inside another.
void AppendCellText(Cell cell, const Conversion& how, std::string& text);

// "1 02:03" or "INTERVAL '1 02:03' DAY TO MINUTE", with exactly the fields of the type.
std::optional<std::int64_t> ParseIntervalOfType(std::string_view text, const SqlType& type);
// In months or microseconds.
std::int64_t LengthOfUnit(TimeUnit unit);

}  // namespace skep::query
