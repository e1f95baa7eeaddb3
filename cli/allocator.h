#pragma once

namespace skep::cli {

// The program is linked with tcmalloc, which hands freed memory to any thread that asks next, so
// that the kernel clears no fresh pages in a steady state. This makes Arrow use it too. Call it
// first. The library and the Python package leave the allocator to their host.
void UseOneAllocator();

}  // namespace skep::cli
