#pragma once

#include <string>

#include "skep/base/result.h"

namespace skep::cli {

// The whole of a local file or pipe, or of standard input for "-", without a byte order mark.
Result<std::string> ReadTextFile(const std::string& path);

// Replaces a local file.
Result<void> WriteTextFile(const std::string& path, const std::string& text);

}  // namespace skep::cli
