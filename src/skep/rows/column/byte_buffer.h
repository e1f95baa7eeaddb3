#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>

#include "skep/rows/column/short_bytes.h"

namespace arrow {
class Buffer;
class ResizableBuffer;
}  // namespace arrow

namespace skep {

// Growing bytes in Arrow's memory pool, which become an Arrow buffer without a copy. Like the
// standard containers, it throws std::bad_alloc.
class ByteBuffer {
 public:
  ByteBuffer() = default;
  ByteBuffer(ByteBuffer&& other) noexcept { *this = std::move(other); }
  ByteBuffer& operator=(ByteBuffer&& other) noexcept;
  ByteBuffer(const ByteBuffer&) = delete;
  ByteBuffer& operator=(const ByteBuffer&) = delete;
  ~ByteBuffer() = default;

  std::size_t size() const { return size_; }
  char* data() { return data_; }
  std::string_view view() const { return {data_, size_}; }

  // Room for `count` more bytes, whose values are not set. Resize takes them in.
  [[gnu::always_inline]] char* Reserve(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      Grow(size_ + count);
    return data_ + size_;
  }
  // Within the room reserved.
  void Resize(std::size_t size) { size_ = size; }

  [[gnu::always_inline]] void Append(std::string_view bytes) {
    CopyBytes(bytes, Reserve(bytes.size()));
    size_ += bytes.size();
  }
  void Fill(std::size_t count, char byte) {
    std::fill_n(Reserve(count), count, byte);
    size_ += count;
  }
  template <typename T>
  [[gnu::always_inline]] void Push(T value) {
    char* const end = Reserve(sizeof value);
    size_ += sizeof value;
    std::memcpy(end, &value, sizeof value);
  }
  template <typename T>
  T At(std::size_t index) const {
    T value;
    std::memcpy(&value, data_ + (index * sizeof value), sizeof value);
    return value;
  }

  // Leaves this empty.
  std::shared_ptr<arrow::Buffer> Finish();

 private:
  void Grow(std::size_t needed);

  std::shared_ptr<arrow::ResizableBuffer> memory_;
  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace skep
