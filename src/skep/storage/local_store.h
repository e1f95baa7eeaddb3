#pragma once

#include <memory>

#include "skep/storage/store.h"

namespace skep {

// Local and mounted file systems on Linux. Takes plain paths and file: URIs.
std::shared_ptr<Store> MakeLocalStore();

}  // namespace skep
