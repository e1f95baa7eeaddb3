#pragma once

#include "skep/catalog/catalog.h"
#include "skep/sql/run.h"

// What the catalog says of a table or a view, also of one that skep cannot work with. The values
// are plain text.
namespace skep {

ResultRows DescribeStored(const CatalogTable& table, bool with_details);
ResultRows ListColumns(const CatalogTable& table);
// An empty `key` means all.
ResultRows ListProperties(const CatalogTable& table, const std::string& key);

}  // namespace skep
