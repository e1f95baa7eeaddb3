#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

#include "skep/rows/byte_source.h"
#include "skep/rows/column/byte_buffer.h"
#include "skep/schema/type.h"

namespace skep {

inline constexpr std::size_t kTextChunkBytes = std::size_t{1} << 20U;

// Each chunk has some work for each column, so that of a wide table is larger.
std::size_t UsualChunkBytes(const Type& row);
// A missing field takes room too, so short records for a wide table make smaller chunks.
std::size_t MostRowsInChunk(const Type& row);
// The same for arrays and maps of wide items, each of which may be as short as "{},".
std::size_t MostBytesInChunk(const Type& row);

// The part of a source that has been read but is in no chunk yet.
class TextWindow {
 public:
  explicit TextWindow(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  std::string_view text() const { return buffer_.view().substr(begin_); }
  // Whether nothing follows `text`.
  bool ended() const { return ended_; }

  // Reads until `text` has at least `size` bytes or the source ends.
  Result<void> Fill(std::size_t size);
  // The same for one who asks for a few bytes at a time: if it must read, it reads further.
  Result<void> FillAhead(std::size_t size) {
    return text().size() < size ? Fill(size + (std::size_t{64} << 10U)) : Result<void>();
  }
  void Drop(std::size_t count) { begin_ += count; }
  // Removes the first `count` bytes and returns them.
  ByteBuffer Take(std::size_t count);

 private:
  std::unique_ptr<ByteSource> source_;
  ByteBuffer buffer_;
  std::size_t begin_ = 0;
  bool ended_ = false;
};

}  // namespace skep
