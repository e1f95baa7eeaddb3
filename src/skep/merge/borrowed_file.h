#pragma once

#include <cstdint>
#include <span>

#include "skep/storage/store.h"

namespace skep {

// For a reader that wants to own its file. `file` must outlive it.
class BorrowedFile final : public InputFile {
 public:
  explicit BorrowedFile(InputFile& file) : file_(file) {}

  std::int64_t size() const override { return file_.size(); }
  Result<void> ReadAt(std::int64_t offset, std::span<char> into) override {
    return file_.ReadAt(offset, into);
  }

 private:
  InputFile& file_;
};

}  // namespace skep
