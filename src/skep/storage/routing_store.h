#pragma once

#include <memory>

#include "skep/storage/store.h"

namespace skep {

// Local disk, HDFS and S3, chosen by each path's scheme. A remote storage reads its settings from
// the environment when it is first used.
std::shared_ptr<Store> MakeRoutingStore();

}  // namespace skep
