#include "skep/merge/sort/row_block.h"

#include <stdexcept>

namespace skep::sorting {

char* RowBlock::Add(std::string_view key, std::size_t body_bytes) {
  const std::size_t start = bytes.size();
  if (key.size() + body_bytes > kLongestRow || start > kLongestRow)
    throw std::length_error("rows of more than " + FormatSize(kLongestRow) + " cannot be sorted");
  const Row::Sizes sizes{static_cast<std::uint32_t>(key.size()),
                         static_cast<std::uint32_t>(body_bytes)};
  const std::size_t end = start + sizeof sizes + key.size() + body_bytes;
  bytes.resize_and_overwrite(end, [end](char*, std::size_t) { return end; });
  char* const at = &bytes[start];
  std::memcpy(at, &sizes, sizeof sizes);
  CopyBytes(key, at + sizeof sizes);
  ++rows;
  return at + sizeof sizes + key.size();
}

// Two zeros end it, so a zero within it gets a byte after it.
void KeyWriter::Bytes(std::string_view value) {
  bytes_ += '\1';
  for (std::size_t zero = 0; (zero = value.find('\0')) != std::string_view::npos;) {
    bytes_.append(value.substr(0, zero + 1)) += '\1';
    value.remove_prefix(zero + 1);
  }
  bytes_.append(value).append(2, '\0');
}

}  // namespace skep::sorting
