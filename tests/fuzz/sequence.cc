#include <cstddef>
#include <cstdint>

#include "merging.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  skep::FuzzMerger(skep::FileFormat::kSequence, "", {reinterpret_cast<const char*>(data), size});
  return 0;
}
