#pragma once

#include "skep/catalog/catalog.h"
#include "skep/catalog/metastore/values.h"

namespace skep::metastore {

inline constexpr const char* kViewType = "VIRTUAL_VIEW";

// Makes `view`, which has its name and what is spelled, the view that is stored.
void ReadView(const Struct& stored, CatalogTable& view);

// Gives `stored` the view's columns, text and properties, as Spark stores them.
void WriteView(const CatalogTable& view, Struct& stored);

}  // namespace skep::metastore
