#pragma once

#include <string>
#include <string_view>

namespace skep {

// For FileSurvey::heading, from the `start` of a file's text: equal for files that may have a
// header line, and empty if nothing suggests one. With `is_likely`, any first line may be a header.
std::string FindHeading(std::string_view start, bool is_likely);

}  // namespace skep
