#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "skep/base/text.h"
#include "skep/rows/rows.h"

namespace skep {

// Whether any of the rows has a field for `column`, if only a null.
inline bool HasFieldFor(const DecodedRows& rows, std::string_view column) {
  return std::ranges::none_of(
      rows.absent_fields, [&](const std::string& name) { return EqualsIgnoreCase(name, column); });
}

}  // namespace skep
