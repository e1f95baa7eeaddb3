#include "allocator.h"

#include <malloc.h>

#include <cstdlib>

#include <arrow/memory_pool.h>
#include <gperftools/malloc_extension_c.h>

// Arrow's ReleaseUnused calls this, and tcmalloc leaves it to glibc, which has nothing to give.
int malloc_trim(std::size_t /*pad*/) noexcept {
  MallocExtension_ReleaseFreeMemory();
  return 1;
}

namespace skep::cli {

// NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
void UseOneAllocator() {
  constexpr const char* kVariable = "ARROW_DEFAULT_MEMORY_POOL";
  if (std::getenv(kVariable) != nullptr) return;
  // Arrow reads it once. The commands that skep starts must not.
  setenv(kVariable, "system", /*replace=*/1);
  arrow::default_memory_pool();
  unsetenv(kVariable);
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace skep::cli
