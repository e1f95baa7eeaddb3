#pragma once

#include <string>
#include <vector>

#include "skep/input/adoption.h"

namespace skep {

// The files that InspectForAdoption is to check, each with its identity and partition. Refuses
// whatever would leave rows behind, or take a file out of a table.
Result<std::vector<AdoptedFile>> ListAdoptionSources(const Context& context, const Table& table,
                                                     const std::vector<std::string>& names,
                                                     const std::vector<PartitionKeyValue>& fixed,
                                                     const std::string& timezone);

}  // namespace skep
