#pragma once

#include <cstdint>
#include <memory>

#include "skep/format/text/line_parser.h"

namespace skep {

enum class JsonTableKind : std::uint8_t {
  kHive,   // Any of the JsonSerDes. What they read differently is refused.
  kSpark,  // USING json.
};

// Each line is one well-formed object.
std::unique_ptr<LineParser> MakeJsonLineParser(JsonTableKind kind, const Type& row,
                                               const TimeParser& times, bool wants_nanoseconds);

}  // namespace skep
