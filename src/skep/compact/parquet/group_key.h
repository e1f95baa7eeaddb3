#pragma once

#include <string>

#include "skep/thrift/value.h"

namespace skep::parquet_merge {

// Equal for footers of which any can stand for the others: they have one schema, one writer, and
// the same keys, among which are those for calendars and time zones. `fields` is a footer without
// its row groups and row count.
std::string GroupKey(thrift::Struct fields);

// pandas stores a named index of consecutive numbers as a range in the footer, and not as a column.
bool HasIndexOnlyInFooter(const thrift::Struct& fields);

}  // namespace skep::parquet_merge
