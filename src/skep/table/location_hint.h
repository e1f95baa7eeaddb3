#pragma once

#include <string_view>

#include "skep/base/result.h"
#include "skep/storage/store.h"

namespace skep {

// A name that the catalog lacks may have been meant as a path. If `error` is kNotFound and the
// working directory has something of that name, its hint then says so.
Failure WithLocationHint(Error error, Store& store, std::string_view name);

}  // namespace skep
