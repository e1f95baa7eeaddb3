#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "skep/base/result.h"
#include "skep/write/time_source.h"

namespace skep {

// The value of a derived key: literal text and parts such as "{ts:yyyy-MM-dd}".
class KeyTemplate {
 public:
  struct Part {
    TimeSource source;
    TimePattern pattern;
    std::string suffix;
  };

  // Resolves each source as TimeSource::Resolve does. Fails with kUsage.
  static Result<KeyTemplate> Parse(std::string_view text, bool has_record_times,
                                   std::size_t column_count, std::vector<Field>& fields);

  // The text for an ordinary time, to try against the key's type.
  std::string Example() const;

  // NULL for a row where any source is.
  Result<RowLabels> Fill(const TimeParser& times, const DecodedRows& rows,
                         const RowChunk& chunk) const;

  const std::vector<Part>& parts() const { return parts_; }

 private:
  std::string prefix_;
  std::vector<Part> parts_;
};

}  // namespace skep
