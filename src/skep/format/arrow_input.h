#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "skep/storage/store.h"

// Our files as Arrow's. For source files only: it includes Arrow.
namespace skep {

// For one thread. Keeps the storage's error, which Arrow would reduce to text.
class ArrowInput final : public arrow::io::RandomAccessFile {
 public:
  explicit ArrowInput(std::unique_ptr<InputFile> file) : file_(std::move(file)) {}

  const std::optional<Error>& error() const { return error_; }

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<std::int64_t> GetSize() override { return file_->size(); }
  arrow::Result<std::int64_t> Tell() const override { return position_; }

  arrow::Status Seek(std::int64_t position) override {
    if (position < 0 || position > file_->size()) {
      return arrow::Status::IOError("an offset lies outside the file");
    }
    position_ = position;
    return arrow::Status::OK();
  }

  arrow::Result<std::int64_t> Read(std::int64_t bytes, void* out) override {
    bytes = Available(bytes);
    const auto read =
        file_->ReadAt(position_, {static_cast<char*>(out), static_cast<std::size_t>(bytes)});
    if (!read) {
      error_ = read.error();
      return arrow::Status::IOError(error_->message);
    }
    position_ += bytes;
    return bytes;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t bytes) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(Available(bytes)));
    ARROW_RETURN_NOT_OK(Read(buffer->size(), buffer->mutable_data()));
    return buffer;
  }

 private:
  std::int64_t Available(std::int64_t bytes) const {
    return std::clamp<std::int64_t>(bytes, 0, file_->size() - position_);
  }

  std::unique_ptr<InputFile> file_;
  std::int64_t position_ = 0;
  std::optional<Error> error_;
};

}  // namespace skep
