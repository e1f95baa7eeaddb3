#pragma once

#include <string>

#include "skep/base/result.h"

namespace skep {

// The metastore's addresses in the hive-site.xml of $HIVE_CONF_DIR, else of $SPARK_CONF_DIR. Empty
// if neither has that file.
Result<std::string> FindConfiguredMetastore();

}  // namespace skep
