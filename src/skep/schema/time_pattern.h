#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/schema/time.h"
#include "skep/schema/time_text.h"

namespace skep {

// A pattern of Java's DateTimeFormatter, such as "yyyy-MM-dd'T'HH:mm", with English names.
class TimePattern {
 public:
  // Fails with kUsage, also for what Java accepts but is nearly always a slip, such as YYYY.
  static Result<TimePattern> Compile(std::string_view pattern);

  // Whether the whole of `text` has the pattern's shape. The values are not checked.
  bool Read(std::string_view text, TimeReading& reading) const;
  std::string Format(std::int64_t local, int offset_seconds) const;

  // Whether it shows any of these.
  bool Has(std::string_view letters) const;
  bool shows_year() const { return Has("y"); }
  bool shows_offset() const { return Has("XZ"); }
  // Local times in one step of this many microseconds, a day at most, are formatted alike.
  std::int64_t StepMicros() const;

  struct Item {
    char letter = 0;  // 0 for literal text.
    std::size_t width = 0;
    std::string literal;
  };

 private:
  Result<void> RefuseSlips(std::string_view pattern) const;

  std::vector<Item> items_;
};

}  // namespace skep
