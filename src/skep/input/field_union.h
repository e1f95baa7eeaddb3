#pragma once

#include <vector>

#include "skep/schema/type.h"

namespace skep {

// Adds the fields that `into` lacks, by name in any letter case, and widens the others to a type
// that takes the values of both. That is STRING if nothing narrower does.
void UniteFields(const std::vector<Field>& from, std::vector<Field>& into);

}  // namespace skep
