#pragma once

#include "skep/query/translate/translator.h"

namespace skep::query {

// Completes the scans of a translated query with the files that its tables have now, in the
// partitions that it needs.
Result<void> ListTables(const Context& context, Translator& query);

}  // namespace skep::query
