#pragma once

#include <string>

#include "skep/catalog/catalog.h"

namespace skep {

// The statement that would create `table` again.
std::string SpellCreateTable(const CatalogTable& table);

std::string SpellCreateView(const CatalogTable& view);

}  // namespace skep
