#include "skep/table/context.h"

#include <thread>

namespace skep {

Result<void> Context::CheckStop() const {
  if (StopRequested()) return Fail(ErrorCode::kInterrupted, "interrupted");
  return {};
}

int Context::PoolThreads() const {
  if (threads == 1) return 0;
  return threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency());
}

Result<std::unique_ptr<Catalog>> Context::OpenCatalog() const {
  if (!metastore.empty()) return open_metastore(store, metastore);
  return OpenEmbeddedCatalog(store, warehouse);
}

}  // namespace skep
