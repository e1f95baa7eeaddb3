#pragma once

#include <string>

#include "skep/catalog/catalog.h"

namespace skep {

// The statement that would create `table` again.
std::string SpellCreateTable(const CatalogTable& table);

}  // namespace skep
