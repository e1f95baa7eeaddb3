#pragma once

#include <memory>

#include "skep/storage/store.h"

namespace skep {

// S3 and the servers that speak its protocol. Takes s3:// and s3a:// locations.
//
// A directory is a prefix that has keys, or a marker: an empty object whose key ends in a slash.
std::shared_ptr<Store> MakeS3Store();

}  // namespace skep
