#include "skep/rows/column/byte_buffer.h"

#include <new>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/result.h>

namespace skep {

ByteBuffer& ByteBuffer::operator=(ByteBuffer&& other) noexcept {
  memory_ = std::move(other.memory_);
  data_ = std::exchange(other.data_, nullptr);
  size_ = std::exchange(other.size_, 0);
  capacity_ = std::exchange(other.capacity_, 0);
  return *this;
}

void ByteBuffer::Grow(std::size_t needed) {
  const std::size_t capacity = std::max({needed, 2 * capacity_, std::size_t{64}});
  if (!memory_) memory_ = arrow::AllocateResizableBuffer(0).ValueOrDie();
  if (!memory_->Resize(static_cast<std::int64_t>(capacity)).ok()) throw std::bad_alloc();
  data_ = memory_->mutable_data_as<char>();
  capacity_ = capacity;
}

std::shared_ptr<arrow::Buffer> ByteBuffer::Finish() {
  if (!memory_) Grow(0);
  // Shrinking may copy.
  const bool shrinks = size_ < capacity_ - (capacity_ / 8);
  if (!memory_->Resize(static_cast<std::int64_t>(size_), shrinks).ok()) throw std::bad_alloc();
  std::shared_ptr<arrow::Buffer> finished = std::move(memory_);
  *this = ByteBuffer();
  return finished;
}

}  // namespace skep
