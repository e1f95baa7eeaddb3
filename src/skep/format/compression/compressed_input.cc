#include "skep/format/compression/compressed_input.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "skep/base/units.h"

namespace skep {

CompressedInput::CompressedInput(std::unique_ptr<ByteSource> source, Compression compression,
                                 std::string name)
    : source_(std::move(source)),
      compression_(compression),
      name_(std::move(name)),
      buffer_(512 * kKiB) {}

Result<void> CompressedInput::Want(std::size_t count) {
  while (end_ - begin_ < count && !ended_) {
    if (begin_ > 0) {
      std::ranges::copy(bytes(), buffer_.begin());
      end_ -= std::exchange(begin_, 0);
    }
    if (end_ == buffer_.size()) buffer_.resize(std::min(count, 2 * end_));
    SKEP_ASSIGN(const std::size_t read, source_->Read(std::span(buffer_).subspan(end_)));
    end_ += read;
    ended_ = read == 0;
  }
  return {};
}

Failure CompressedInput::Damaged(std::string_view why, std::string hint) const {
  return Fail(ErrorCode::kCorrupt,
              fmt::format("cannot decompress {} as {}: {}", name_, ToString(compression_), why),
              std::move(hint));
}

}  // namespace skep
