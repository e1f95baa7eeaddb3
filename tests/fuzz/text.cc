#include <cstddef>
#include <cstdint>

#include "merging.h"

// An input is a file's extension, a line feed, and the file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::size_t end = input.find('\n');
  const std::string extension(input.substr(0, end));
  if (end == std::string_view::npos || extension.contains('/')) return -1;
  skep::FuzzMerger(skep::FileFormat::kText, extension, input.substr(end + 1));
  return 0;
}
