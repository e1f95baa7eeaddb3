#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace skep {

// Each field is the flag of the same name in docs/input.md.
struct CsvOptions {
  std::string delimiter;  // Empty for the one that the header shows.
  std::int64_t skip_lines = 0;
  bool no_header = false;  // Fields go by position.
  std::optional<std::string> null_text;
  std::string decimal_mark;  // "." or ","; empty if the user has not said.
};

}  // namespace skep
