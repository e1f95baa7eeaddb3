#pragma once

#include <string>

#include "skep/format/csv/options.h"

namespace skep {

// How to read a command's inputs. Each field is the flag of the same name in docs/input.md.
struct InputOptions {
  std::string run;       // A shell command whose output is the input, if it exits with 0.
  std::string encoding;  // Empty for UTF-8.
  CsvOptions csv;
};

}  // namespace skep
